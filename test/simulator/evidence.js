// Reads the simulated disk for the checker. It shares no code with the providers.
import { hash } from 'node:crypto';
import { LAYOUT } from './world.js';

const SLOT_BYTES = 4096;
const parsed = new WeakMap();

export const textOf = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');

export const idOf = (line) => hash('sha256', `\0${line}`);

/** The newest whole value of `state` or `latch`. */
export function slotValue(root, name, view) {
  const bytes = root.find(LAYOUT.state, view)[view].get(name)[view];
  if (!parsed.has(bytes)) {
    const lines = [0, SLOT_BYTES].map(
      (offset) => textOf(bytes.subarray(offset, offset + SLOT_BYTES)).split('  ', 1)[0],
    );
    const serialOf = (line) => Number(/"serial":(\d+)/.exec(line)?.[1] ?? -1);
    const newest = lines
      .sort((left, right) => serialOf(right) - serialOf(left))
      .find((line) => hash('sha256', line.slice(65)) === line.slice(0, 64));
    parsed.set(bytes, newest && JSON.parse(newest.slice(65)).value);
  }
  return parsed.get(bytes);
}

/** What the platter has of one log, up to its tail in `stream`. Undefined if any of that is missing. */
export function durableLog(root, stream, kind) {
  const tail = stream[kind];
  const segments = [];
  for (let segment = 1; segment <= tail.segment; segment++) {
    const name = `${stream.id}${kind === 'fallback' ? '-fallback' : ''}-${String(segment).padStart(6, '0')}.jsonl`;
    const file = root.find(`${LAYOUT[kind]}/${name}`, 'platter');
    const length = segment === tail.segment ? tail.offset : file?.cache.length;
    if (!file || file.platter.length < length) return undefined;
    if (file.platter !== file.cache && Buffer.compare(file.platter.subarray(0, length), file.cache.subarray(0, length)))
      return undefined;
    segments.push(file.platter.subarray(0, length));
  }
  return segments;
}

export function* linesBackwards(segments) {
  for (const bytes of segments.toReversed()) {
    for (let end = bytes.length - 1; end > 0;) {
      const start = bytes.lastIndexOf(0x0a, end - 1);
      yield textOf(bytes.subarray(start + 1, end));
      end = start;
    }
  }
}
