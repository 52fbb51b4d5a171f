// Streams the receipts of a log. Nothing reaches a reader before the seal that covers it has been checked.
import { fromUtf8 } from '../../portable/bytes.js';
import type { Receipt } from '../../portable/formats.js';
import { judgeLog, type LogVerdict } from '../../portable/log-verdict.js';
import { type Scanned, scanFile } from '../../portable/scan.js';
import type { Trust } from '../../portable/trust.js';
import type { LogSource } from './own-log.js';
import { chunksOf } from './segments.js';

export interface ListedReceipt extends Receipt {
  /** Its digest. */
  id: string;
}

/** `read` gets them a batch at a time, in the order of the segments, up to the first fault. */
export async function readReceipts(
  trust: Trust,
  { segments, known }: Pick<LogSource, 'segments' | 'known'>,
  read: (receipts: ListedReceipt[]) => void | Promise<void>,
): Promise<LogVerdict> {
  const onVerified = (lines: Uint8Array, digests: Uint8Array): void | Promise<void> => {
    const ids = Buffer.from(digests);
    const receipts = fromUtf8(lines)
      .split('\n')
      .filter((line) => line !== '' && !line.startsWith('{"@'));
    return read(
      receipts.map((line, at) => Object.assign(JSON.parse(line), { id: ids.toString('hex', at * 32, at * 32 + 32) })),
    );
  };
  const scanned: Scanned[] = [];
  for (const segment of segments) {
    scanned.push(await scanFile(trust, segment.name, chunksOf(segment), { known, quick: true, onVerified }));
    if (scanned.at(-1)?.fault) break;
  }
  return judgeLog(trust, scanned, known);
}
