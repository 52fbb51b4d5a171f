// Splits bytes into lines without decoding them, in memory that a long line cannot grow.
import type { Readable, Writable } from 'node:stream';
import { type Message, parseObject } from './jsonrpc.js';

const [LF, CR, SPACE, QUOTE, BACKSLASH] = [0x0a, 0x0d, 0x20, 0x22, 0x5c];
const MAX_OUTLINE_BYTES = 4096;

export interface LineSink {
  line(bytes: Buffer): void;
  /** For a line over the limit: its top-level members, with nothing inside them. That says whose call it was. */
  tooLong(outline: Message): void;
}

export class Lines {
  #parts: Buffer[] = [];
  #size = 0;
  #outline: Outline | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly sink: LineSink,
  ) {}

  push(chunk: Buffer): void {
    let from = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, from)) {
      this.add(chunk.subarray(from, end));
      from = end + 1;
      this.endLine();
    }
    if (from < chunk.length) this.add(chunk.subarray(from));
  }

  /** Continues the line, whatever the bytes are. */
  add(part: Buffer): void {
    this.#size += part.length;
    this.#parts.push(part);
    if (this.#size <= this.maxBytes) return;
    this.#outline ??= new Outline();
    for (const held of this.#parts.splice(0)) this.#outline.scan(held);
  }

  endLine(): void {
    const [parts, outline] = [this.#parts, this.#outline];
    this.#parts = [];
    this.#size = 0;
    this.#outline = undefined;
    if (outline) {
      this.sink.tooLong(outline.message);
      return;
    }
    const line = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
    this.sink.line(line.at(-1) === CR ? line.subarray(0, -1) : line);
  }
}

/** In valid JSON a line end is only white space, but the next reader would take it for the end of the message. */
export function flatten(json: Buffer): Buffer {
  for (const end of [LF, CR]) for (let at = json.indexOf(end); at >= 0; at = json.indexOf(end, at)) json[at] = SPACE;
  return json;
}

/** Reads no faster than `outlet` is emptied. */
export function pump(source: Readable, take: (chunk: Buffer) => void, outlet: Writable | undefined): void {
  source.on('data', (chunk: Buffer) => {
    take(chunk);
    if (!outlet?.writableNeedDrain) return;
    source.pause();
    outlet.once('drain', () => source.resume());
  });
}

class Outline {
  readonly #kept: number[] = [];
  #depth = 0;
  #isQuoted = false;
  #isEscaped = false;

  get message(): Message {
    return parseObject(Buffer.from(this.#kept)) ?? {};
  }

  scan(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      const before = this.#depth;
      if (this.#isEscaped) this.#isEscaped = false;
      else if (byte === QUOTE) this.#isQuoted = !this.#isQuoted;
      else if (this.#isQuoted) this.#isEscaped = byte === BACKSLASH;
      else if (byte === 0x7b || byte === 0x5b) this.#depth++;
      else if (byte === 0x7d || byte === 0x5d) this.#depth--;
      if ((before === 1 || this.#depth === 1) && this.#kept.length < MAX_OUTLINE_BYTES) this.#kept.push(byte);
    }
  }
}
