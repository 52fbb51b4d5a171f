// Finds the segment that holds a receipt, and the case that goes with it.
import { Fault } from '../../../core/codes.js';
import { fromUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Head } from '../../portable/formats.js';
import type { Trust } from '../../portable/trust.js';
import { sha256Hex } from '../digest.js';
import type { Cases } from '../ports.js';
import { chooseLog } from './locate.js';
import { type ListedReceipt, readReceipts } from './receipts.js';
import type { Segment } from './segments.js';
import { faultWords } from './words.js';

const MAX_HEADER_BYTES = 8192;
const CASE_CHUNK_BYTES = 4 << 20;

export interface Found {
  receipt: ListedReceipt;
  segment: Segment;
  segmentNumber: number;
}

/** `wanted` is a receipt's id or its number. A number means the primary log, unless `store` names another. */
export async function findReceipt(trust: Trust, segments: Segment[], wanted: string, store?: string): Promise<Found> {
  const id = /^[0-9a-f]{64}$/i.test(wanted) ? wanted.toLowerCase() : undefined;
  if (id === undefined && !/^\d{1,15}$/.test(wanted))
    throw new ForewritError('USAGE', 'name a receipt by its number or its whole id. `forewrit log --json` shows both');
  const seq = Number(wanted);
  const starts: { segment: Segment; start: Partial<Head> }[] = [];
  for (const segment of segments) starts.push({ segment, start: await headerOf(segment) });
  const logs = [...new Set(starts.flatMap(({ start }) => start.store ?? []))].map((name) => ({ store: name }));
  const only = id === undefined || store !== undefined ? chooseLog(logs, store).store : undefined;

  let fault = '';
  for (const { segment, start } of starts.toReversed()) {
    if ((only && start.store !== only) || (id === undefined && (start.size as number) > seq)) continue;
    let receipt: ListedReceipt | undefined;
    const verdict = await readReceipts(trust, { segments: [segment], known: [] }, (receipts) => {
      receipt ??= receipts.find((candidate) => (id === undefined ? candidate.seq === seq : candidate.id === id));
    });
    if (receipt) return { receipt, segment, segmentNumber: start.segment as number };
    // A segment on its own always lacks the one before it.
    if (verdict.fault && verdict.fault.code !== Fault.SEGMENT_MISSING) fault = `\n${faultWords(verdict.fault)}`;
  }
  const advice = 'If it was pruned, name the archive after it';
  throw new ForewritError('RECEIPT-MISSING', `no receipt ${wanted} verifies in this log. ${advice}${fault}`);
}

/** Only a hint of where to look. It is not verified. */
async function headerOf(segment: Segment): Promise<Partial<Head>> {
  const [line = ''] = fromUtf8(await segment.read(0, MAX_HEADER_BYTES)).split('\n');
  const [, number, size, store] = /"segment":(\d+),"size":(\d+),"store":"([\w/]+)"\}/.exec(line) ?? [];
  return store ? { segment: Number(number), size: Number(size), store } : {};
}

export async function findCase(cases: Cases, { receipt, segmentNumber }: Found): Promise<Uint8Array> {
  if (receipt.case === undefined)
    throw new ForewritError(
      'CASE-MISSING',
      `only a decision has a case, and this receipt is of the event ${receipt.event}`,
    );
  const ending = `,"seq":${receipt.seq},"store":"${receipt.store}"}\n`;
  for (const { name, store, segment } of await cases.files()) {
    if (store !== receipt.store || segment !== segmentNumber) continue;
    let bytes = Buffer.alloc(0);
    for (let offset = 0; ; offset += CASE_CHUNK_BYTES) {
      const chunk = await cases.read(name, offset, CASE_CHUNK_BYTES);
      if (!chunk?.length) break;
      bytes = Buffer.concat([bytes.subarray(bytes.lastIndexOf('\n') + 1), chunk]);
      // A commit that failed leaves cases with the same numbers as the one that follows it.
      for (let at = bytes.indexOf(ending); at >= 0; at = bytes.indexOf(ending, at + 1)) {
        const line = bytes.subarray(bytes.lastIndexOf('\n', at) + 1, at + ending.length - 1);
        if (sha256Hex(line) === receipt.case) return line;
      }
    }
  }
  throw new ForewritError('CASE-MISSING', "this receipt's case was deleted or has expired. Leave out --disclose");
}
