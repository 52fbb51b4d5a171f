// Lines stay bytes: decoding them, and encoding them again for the core, would be a quarter of replay's work.
import { concat, NEWLINE } from './bytes.js';
import type { Chunks } from './scan.js';

const RETURN = 0x0d;
const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const STEP_BYTES = 256 << 10;
/** Longer than any case. What has no line end by then is passed on in pieces, which match no receipt. */
const MAX_LINE_BYTES = 32 << 20;

export function startsWith(bytes: Uint8Array, text: string, from = 0): boolean {
  for (let at = 0; at < text.length; at++) if (bytes[from + at] !== text.charCodeAt(at)) return false;
  return true;
}

/** Views of the lines, without their ends. Only a case's own bytes are hashed, so CRLF changes nothing. */
export function split(bytes: Uint8Array): Uint8Array[] {
  const { buffer, byteOffset, length } = bytes;
  const lines: Uint8Array[] = [];
  for (let from = startsWith(bytes, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0; from < length;) {
    const found = bytes.indexOf(NEWLINE, from);
    const end = found < 0 ? length : found;
    lines.push(new Uint8Array(buffer, byteOffset + from, end - from - Number(bytes[end - 1] === RETURN)));
    from = end + 1;
  }
  return lines;
}

/** The lines of a file of cases, a few hundred at a time. */
export async function* linesOf(chunks: Chunks): AsyncGenerator<Uint8Array[]> {
  let waiting: Uint8Array[] = [];
  let waitingBytes = 0;
  for await (const chunk of chunks instanceof Uint8Array ? [chunks] : chunks) {
    for (let at = 0; at < chunk.length; at += STEP_BYTES) {
      const step = chunk.subarray(at, at + STEP_BYTES);
      const [first, last] = [step.indexOf(NEWLINE) + 1, step.lastIndexOf(NEWLINE) + 1];
      if (first > 0 || waitingBytes > MAX_LINE_BYTES) {
        yield split(concat([...waiting, step.subarray(0, first)])).concat(split(step.subarray(first, last)));
        waiting = [];
        waitingBytes = 0;
      }
      waiting.push(step.subarray(last));
      waitingBytes += step.length - last;
    }
  }
  if (waitingBytes > 0) yield split(concat(waiting));
}
