// The compiler gives every constant a data segment of its own, and their offsets hardly compress. One segment with
// zeros between the constants fills memory in the same way, and gzips to far less.
import { readFileSync, writeFileSync } from 'node:fs';

const HEADER_BYTES = 8;
const DATA = 11;
const DATA_COUNT = 12;
const ACTIVE_AT_CONSTANT = [0x00, 0x41];
const END = 0x0b;

/** Signed LEB128, which for a number that is not negative is also a valid unsigned one. */
function leb(value) {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...leb(value >> 7)];
}

class Reader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  take(count) {
    this.at += count;
    return this.bytes.subarray(this.at - count, this.at);
  }

  number() {
    const [byte] = this.take(1);
    return byte < 0x80 ? byte : (byte & 0x7f) + this.number() * 0x80;
  }

  expect(...bytes) {
    if (!this.take(bytes.length).equals(Buffer.from(bytes))) throw new Error('a data segment has no constant offset');
  }
}

function oneSegment(section) {
  const reader = new Reader(section);
  const segments = Array.from({ length: reader.number() }, () => {
    reader.expect(...ACTIVE_AT_CONSTANT);
    const offset = reader.number();
    reader.expect(END);
    return { offset, bytes: reader.take(reader.number()) };
  });
  const image = Buffer.alloc(Math.max(...segments.map(({ offset, bytes }) => offset + bytes.length)));
  for (const { offset, bytes } of segments) bytes.copy(image, offset);
  return Buffer.concat([Buffer.from([1, ...ACTIVE_AT_CONSTANT, 0, END, ...leb(image.length)]), image]);
}

function packData(module) {
  const reader = new Reader(module);
  const parts = [reader.take(HEADER_BYTES)];
  while (!reader.done) {
    const id = reader.number();
    const given = reader.take(reader.number());
    const body = id === DATA ? oneSegment(given) : id === DATA_COUNT ? Buffer.of(1) : given;
    parts.push(Buffer.from([id, ...leb(body.length)]), body);
  }
  return Buffer.concat(parts);
}

const compiled = readFileSync('dist/core.wasm');
const packed = packData(compiled);
if (!packed.equals(compiled)) writeFileSync('dist/core.wasm', packed);
