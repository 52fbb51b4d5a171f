// The decisions of one verified segment, and which line among its cases belongs to which. A failed commit leaves
// cases whose numbers are then used again, so only the digest in a receipt says that a line is its case.
import { fromUtf8, parseUtf8 } from './bytes.js';
import type { Head, Receipt } from './formats.js';
import { startsWith } from './replay-lines.js';

const AUTHORITY_KEY = '"authority":"';
const COMMA = 0x2c;
const ZERO = 0x30;
const DIGEST_LENGTH = 64;
const CASE_END = /"seq":\d+,"store":"[^"]*"}$/;

export interface Decided {
  /** The receipt's line. */
  bytes: Uint8Array;
  line: number;
  authority: string;
  seq: number;
  /** `unmatched`: no line has had its digest yet. */
  standing: 'unmatched' | 'replayed' | 'no-release';
  /** Where a whole line stands in the place of its case, without being that case. */
  impostor: { file: string; line: number } | undefined;
}

export class SegmentDecisions {
  readonly all: Decided[] = [];
  /** By sequence number less the segment's first. Other events leave holes. */
  readonly #bySeq: (Decided | undefined)[] = [];

  constructor(
    readonly file: string,
    readonly start: Head,
  ) {}

  addReceipt(bytes: Uint8Array, line: number): void {
    const from = authorityOfDecision(bytes);
    let decided: Decided | undefined;
    if (from > 0) {
      const before = this.all.at(-1)?.authority;
      const authority =
        before && startsWith(bytes, before, from) ? before : fromUtf8(bytes.subarray(from, from + DIGEST_LENGTH));
      const seq = this.start.size + this.#bySeq.length;
      decided = { bytes, line, authority, seq, standing: 'unmatched', impostor: undefined };
      this.all.push(decided);
    }
    this.#bySeq.push(decided);
  }

  /** The decision whose number a case bears. That number stands before its last comma. */
  namedBy(caseLine: Uint8Array): Decided | undefined {
    let seq = 0;
    for (let at = caseLine.lastIndexOf(COMMA) - 1, scale = 1; at >= 0; at--, scale *= 10) {
      const digit = (caseLine[at] as number) - ZERO;
      if (digit < 0 || digit > 9) break;
      seq += digit * scale;
    }
    return this.#bySeq[seq - this.start.size];
  }

  /** For a case whose number was changed: the decision after `previous`, if the two were made at the same time. */
  following(previous: Decided | undefined, caseLine: string): Decided | undefined {
    let index = previous ? previous.seq - this.start.size + 1 : 0;
    while (index < this.#bySeq.length && !this.#bySeq[index]) index++;
    const next = this.#bySeq[index];
    return next && caseLine.includes(`"clock":${parseUtf8<Receipt>(next.bytes).time},`) ? next : undefined;
  }
}

/** A crash leaves the start of a case, and perhaps zeros where a block was never written. */
export function isTorn(caseLine: string): boolean {
  if (caseLine.includes('\0')) return true;
  if (CASE_END.test(caseLine)) return false;
  try {
    JSON.parse(caseLine);
    return false;
  } catch {
    return true;
  }
}

/** Where that digest starts, or zero for another event. Keys are sorted, and only a decision has a base. */
function authorityOfDecision(receipt: Uint8Array): number {
  let at = 1;
  for (const key of ['"agent":', '"approver":']) if (startsWith(receipt, key, at)) at = receipt.indexOf(COMMA, at) + 1;
  const from = at + AUTHORITY_KEY.length;
  return startsWith(receipt, AUTHORITY_KEY, at) && startsWith(receipt, '","base":', from + DIGEST_LENGTH) ? from : 0;
}
