import { concat, fromUtf8 } from './bytes.js';
import type { Chunks } from './scan.js';

const NEWLINE = 0x0a;
const STEP_BYTES = 256 << 10;
/** Longer than any case. What has no line end by then is passed on in pieces, which match no receipt. */
const MAX_LINE_BYTES = 32 << 20;

/** The lines of a file of cases, a few hundred at a time. Only a case's own bytes are hashed, so CRLF changes nothing. */
export async function* linesOf(chunks: Chunks): AsyncGenerator<string[]> {
  let waiting: Uint8Array[] = [];
  let waitingBytes = 0;
  const split = (): string[] => {
    const lines = fromUtf8(concat(waiting)).split('\n');
    return lines.map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line));
  };
  for await (const chunk of chunks instanceof Uint8Array ? [chunks] : chunks) {
    for (let at = 0; at < chunk.length; at += STEP_BYTES) {
      const step = chunk.subarray(at, at + STEP_BYTES);
      const end = step.lastIndexOf(NEWLINE);
      if (end >= 0 || waitingBytes > MAX_LINE_BYTES) {
        waiting.push(step.subarray(0, Math.max(end, 0)));
        yield split();
        waiting = [];
        waitingBytes = 0;
      }
      waiting.push(step.subarray(end + 1));
      waitingBytes += step.length - end - 1;
    }
  }
  if (waitingBytes > 0) yield split();
}
