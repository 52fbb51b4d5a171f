// Reads evidence back with nothing of the gate in between.
import { createHash } from 'node:crypto';
import { fromUtf8 } from '../../portable/bytes.js';
import type { Log } from '../ports.js';

/** RFC 6962's leaf hash. */
export const receiptId = (line: string): string => createHash('sha256').update('\0').update(line).digest('hex');

export async function linesOfLog(log: Log): Promise<string[]> {
  const lines: string[] = [];
  for (const { number, size } of await log.segments())
    lines.push(...fromUtf8((await log.read(number, 0, size)) ?? new Uint8Array()).split('\n'));
  return lines;
}
