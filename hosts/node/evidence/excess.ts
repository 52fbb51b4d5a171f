// Sorts what a log holds past its protected tail into valid commits and torn bytes.

import { Event, Reason } from '../../../core/codes.js';
import type { Authority } from '../../portable/authority.js';
import { NEWLINE } from '../../portable/bytes.js';
import type { Receipt } from '../../portable/formats.js';
import type { LogFindings } from '../../portable/recovery-plan.js';
import { scanFile } from '../../portable/scan.js';
import { type Cursor, cursorAfter, type Follower } from './follower.js';

const MAX_SEGMENT_BYTES = 32 << 20;
const MAX_COMMIT_BYTES = 8 << 20;
const SEAL_LINE = Buffer.from('\n{"@seal":"');
const SPENT_APPROVAL = `"reason":"${Reason.OVERRIDDEN}"`;
const AUTHORITY_FIELD = /"authority":"([0-9a-f]{64})"/;

export interface Extent {
  segment: number;
  offset: number;
  length: number;
}

export interface Kept {
  segment: number;
  offset: number;
  bytes: Uint8Array;
}

export interface Excess extends LogFindings {
  /** After the last valid commit. */
  cursor: Cursor;
  /** The last receipt of the valid commits. */
  last?: Receipt;
  /** Whether one of them allowed a call on an approval. */
  spendsApproval?: boolean;
  /** The newest authority that they were made under. */
  authority: Authority;
  /** With the very bytes that were verified, since a cache that showed them may not show them again. */
  kept: Kept[];
  torn: Extent[];
}

/** Gives the authority that a commit names, if that may follow the one given; otherwise the one given. */
export type Successor = (authority: Authority, digest: string) => Promise<Authority>;

export function noExcess(follower: Follower, authority: Authority, position: LogFindings['position']): Excess {
  return {
    position,
    commits: [],
    tornBytes: 0,
    overrun: false,
    cursor: follower.cursor,
    authority,
    kept: [],
    torn: [],
  };
}

/** The follower must be at the protected tail. */
export async function readExcess(follower: Follower, authority: Authority, successor: Successor): Promise<Excess> {
  const excess = noExcess(follower, authority, 'reaches');
  const { tail } = follower.cursor;
  for (const { number: segment, size } of await follower.segments()) {
    const offset = segment === tail.segment ? tail.offset : 0;
    if (segment < tail.segment || size <= offset) continue;
    const read = await follower.read(segment, offset, MAX_SEGMENT_BYTES);
    if (read?.length !== Math.min(size - offset, MAX_SEGMENT_BYTES))
      throw new Error('the log changed while it was being read');
    const bytes = Buffer.from(read.buffer, read.byteOffset, read.length);
    const valid =
      excess.torn.length > 0
        ? 0
        : await takeCommits(excess, { segment, offset, length: bytes.length }, bytes, successor);
    if (valid > 0) excess.kept.push({ segment, offset, bytes: bytes.subarray(0, valid) });
    const length = size - offset - valid;
    if (length === 0) continue;
    // One crash tears one commit, which has at most one seal, at its end.
    excess.overrun ||= excess.torn.length > 0 || length > MAX_COMMIT_BYTES || endOfCommit(bytes, valid) < bytes.length;
    excess.torn.push({ segment, offset: offset + valid, length });
    excess.tornBytes += length;
  }
  return excess;
}

/** Gives how many of the bytes are valid commits. */
async function takeCommits(excess: Excess, extent: Extent, bytes: Buffer, successor: Successor): Promise<number> {
  let at = 0;
  while (at < bytes.length) {
    const commit = bytes.subarray(at, endOfCommit(bytes, at));
    const named = AUTHORITY_FIELD.exec(commit.toString('latin1', 0, 1 << 16))?.[1];
    const authority =
      named && named !== excess.authority.digest ? await successor(excess.authority, named) : excess.authority;
    const from = excess.cursor.head;
    const { runs, fault } = await scanFile(authority, '', commit, { from });
    const [run] = runs;
    const startsSegment = extent.offset + at === 0;
    if (
      fault ||
      run?.start !== from ||
      run.end.segment !== extent.segment ||
      startsSegment !== from.segment < extent.segment
    )
      break;
    at += commit.length;
    excess.spendsApproval ||= commit.includes(SPENT_APPROVAL);
    excess.commits.push(run.notes.some(({ event }) => event === Event.RECOVERY_EXIT) ? 'exit' : 'ordinary');
    Object.assign(excess, { authority, last: run.last, cursor: cursorAfter(run.end, extent.offset + at, commit) });
  }
  return at;
}

/** Where the last whole seal line ends. Zero if there is none. */
export function endOfCommits(read: Uint8Array): number {
  const bytes = Buffer.from(read.buffer, read.byteOffset, read.length);
  const seal = bytes.subarray(0, Math.max(0, bytes.lastIndexOf(NEWLINE))).lastIndexOf(SEAL_LINE);
  return seal < 0 ? 0 : endOfCommit(bytes, seal);
}

function endOfCommit(bytes: Buffer, from: number): number {
  const seal = bytes.indexOf(SEAL_LINE, from);
  const newline = seal < 0 ? -1 : bytes.indexOf(NEWLINE, seal + 1);
  return newline < 0 ? bytes.length : newline + 1;
}
