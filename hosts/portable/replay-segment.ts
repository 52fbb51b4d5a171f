// The decisions of one verified segment, and which line among its cases belongs to which. A failed commit leaves
// cases whose numbers are then used again, so only the digest in a receipt says that a line is its case.
import type { Head } from './formats.js';

const AUTHORITY_KEY = '"authority":"';
const SEQ_KEY = ',"seq":';
const DIGEST_LENGTH = 64;
const CASE_END = /"seq":\d+,"store":"[^"]*"}$/;

export interface Decided {
  /** The receipt's line. */
  text: string;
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

  addReceipt(text: string, line: number): void {
    const from = text.indexOf(AUTHORITY_KEY) + AUTHORITY_KEY.length;
    let decided: Decided | undefined;
    // Keys are sorted, and only a decision has a base.
    if (text.startsWith('","base":"', from + DIGEST_LENGTH)) {
      const authority = text.slice(from, from + DIGEST_LENGTH);
      const seq = this.start.size + this.#bySeq.length;
      decided = { text, line, authority, seq, standing: 'unmatched', impostor: undefined };
      this.all.push(decided);
    }
    this.#bySeq.push(decided);
  }

  /** The decision whose number a case bears. */
  namedBy(caseLine: string): Decided | undefined {
    const from = caseLine.lastIndexOf(SEQ_KEY) + SEQ_KEY.length;
    return this.#bySeq[Number.parseInt(caseLine.slice(from, from + 16), 10) - this.start.size];
  }

  /** For a case whose number was changed: the decision after `previous`, if the two were made at the same time. */
  following(previous: Decided | undefined, caseLine: string): Decided | undefined {
    let index = previous ? previous.seq - this.start.size + 1 : 0;
    while (index < this.#bySeq.length && !this.#bySeq[index]) index++;
    const next = this.#bySeq[index];
    return next && caseLine.includes(`"clock":${JSON.parse(next.text).time},`) ? next : undefined;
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
