// Keeps up with one log: verifies what this process has not yet seen, as far as the protected tail.

import { NEWLINE } from '../../portable/bytes.js';
import type { LogFault } from '../../portable/faults.js';
import { emptyHead, type Head } from '../../portable/formats.js';
import { scanFile } from '../../portable/scan.js';
import type { Trust } from '../../portable/trust.js';
import type { Awaitable, Log, Tail } from '../ports.js';
import type { Deadline } from './deadline.js';
import { EMPTY_TAIL, isCount, sameTail } from './state.js';

/** How much of the newest log is verified before anything is added to it. */
const NEWEST_BYTES = 16 << 20;

/** A place in a log that has been verified, just after a seal. */
export interface Cursor {
  head: Head;
  tail: Tail;
  /** With its newline. Empty at the start of a log. */
  sealLine: Uint8Array;
}

/** agrees: the log ends at the protected tail. ahead: it holds that tail, and more. */
export type Standing = 'agrees' | 'ahead' | 'behind' | 'faulty';

export function cursorAfter(head: Head, offset: number, sealedBytes: Uint8Array): Cursor {
  const sealLine = new Uint8Array(sealedBytes.subarray(sealedBytes.lastIndexOf(NEWLINE, sealedBytes.length - 2) + 1));
  return { head, tail: { size: head.size, seal: head.seal, segment: head.segment, offset }, sealLine };
}

export class Follower {
  cursor: Cursor;
  /** Why the last `follow` gave `faulty`, where the verifier said. */
  fault: LogFault | null = null;
  /** Whether everything from the first segment on has been verified here. */
  sawAll = true;
  readonly #start: Cursor;

  constructor(
    readonly log: Log,
    readonly store: string,
    deployment: string,
    private readonly deadline: Deadline,
    /** Whether the first look checks every signature, and not only those that cover the rest. */
    private readonly thorough: boolean,
  ) {
    this.#start = { head: emptyHead(deployment, store), tail: EMPTY_TAIL, sealLine: new Uint8Array() };
    this.cursor = this.#start;
  }

  async follow(trust: Trust, tail: Tail): Promise<Standing> {
    const problem = sameTail(this.cursor.tail, tail) ? undefined : await this.#reach(trust, tail);
    return problem ?? this.compare(this.cursor);
  }

  /** Whether the log still holds the cursor's seal, and anything after it. */
  async compare({ tail, sealLine }: Cursor): Promise<Standing> {
    if (tail.segment > 0) {
      const found = await this.read(tail.segment, tail.offset - sealLine.length, sealLine.length + 1);
      if (!found || found.length < sealLine.length) return 'behind';
      if (Buffer.compare(found.subarray(0, sealLine.length), sealLine) !== 0) return 'faulty';
      if (found.length > sealLine.length) return 'ahead';
    }
    return (await this.read(tail.segment + 1, 0, 1))?.length ? 'ahead' : 'agrees';
  }

  async read(segment: number, offset: number, length: number): Promise<Uint8Array | null> {
    const bytes = await this.deadline.within('log', this.log.read(segment, offset, length));
    if (bytes === null || bytes instanceof Uint8Array) return bytes;
    throw new TypeError('the log gave something that is not bytes');
  }

  write<Value>(change: (log: Log) => Promise<Value>): Awaitable<Value> {
    return this.deadline.writeInOrder(`log ${this.store}`, () => change(this.log));
  }

  async segments(): Promise<{ number: number; size: number }[]> {
    const segments = await this.deadline.within('log', this.log.segments());
    if (Array.isArray(segments) && segments.every((listed) => isCount(listed?.number) && isCount(listed.size)))
      return segments;
    throw new TypeError('the log gave something that is not a list of segments');
  }

  async #reach(trust: Trust, tail: Tail): Promise<Standing | undefined> {
    const from = this.cursor;
    if (tail.size <= from.tail.size) {
      // Protected state went back. If the log did too, this process is the only witness.
      const standing = await this.compare(from);
      if (standing === 'behind' || standing === 'faulty') return standing;
      this.cursor = this.#start;
      if (tail.size === 0) return;
    } else if (from.tail.size > 0 && tail.segment - from.tail.segment <= 1) {
      // What fails here may only have been pruned. The fresh look below decides.
      if (!(await this.#verify(trust, tail, from.tail.segment, from, true))) return;
    }
    if (!(await this.read(tail.segment, tail.offset - 1, 1))?.length) return 'behind';
    const first = await this.#firstOfNewest(tail);
    if (from.tail.size === 0) this.sawAll = first === 1;
    return this.#verify(trust, tail, first, undefined, !this.thorough || from.tail.size > 0);
  }

  async #firstOfNewest(tail: Tail): Promise<number> {
    let first = tail.segment;
    let covered = tail.offset;
    for (const { number, size } of (await this.segments()).toReversed()) {
      if (number >= tail.segment || covered >= NEWEST_BYTES) continue;
      first = number;
      covered += size;
    }
    return first;
  }

  /** The tail's seal names everything before it, so reaching that seal vouches for wherever this started. */
  async #verify(
    trust: Trust,
    tail: Tail,
    first: number,
    from: Cursor | undefined,
    quick: boolean,
  ): Promise<Standing | undefined> {
    let cursor = from;
    for (let segment = first; segment <= tail.segment; segment++) {
      const offset = cursor?.tail.segment === segment ? cursor.tail.offset : 0;
      const isLast = segment === tail.segment;
      const bytes = await this.read(segment, offset, isLast ? Math.max(0, tail.offset - offset) : 2 * NEWEST_BYTES);
      if (isLast && (!bytes || offset + bytes.length < tail.offset)) return 'behind';
      if (!bytes) return 'faulty';
      if (bytes.length === 0) continue;
      const { runs, fault } = await scanFile(trust, `${this.store} segment ${segment}`, bytes, {
        from: cursor?.head,
        quick,
      });
      const [run] = runs;
      this.fault = fault;
      if (fault || !run || runs.length > 1 || run.end.segment !== segment || run.end.store !== this.store)
        return 'faulty';
      if (cursor && run.start !== cursor.head) return 'faulty';
      cursor = cursorAfter(run.end, offset + bytes.length, bytes);
    }
    if (!cursor || !sameTail(cursor.tail, tail)) return 'faulty';
    this.cursor = cursor;
  }
}
