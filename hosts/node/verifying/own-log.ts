// Where a project's log is, and how much of it is committed.
import { realpathSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SealedHead } from '../../portable/formats.js';
import { findLayout, type Layout } from '../layout.js';
import { LOG_KINDS } from '../ports.js';
import { type Protection, readProtection } from './protection.js';
import { bytesIn, placeOf, type Segment, segmentsIn } from './segments.js';
import { findTail, type Tail, upToTails } from './tails.js';

/** A gate advances its tail within milliseconds of appending. */
const WRITER_PATIENCE_MS = 1500;
const POLL_MS = 25;

export interface LogSource {
  segments: Segment[];
  /** The heads in protected state, and the fingerprint of the root that it holds. */
  known: SealedHead[];
  protectedRoot?: string;
  /** The logs of a fleet that other replicas keep on their own disks. They are not among `known`. */
  absent: string[];
  /** Whether a gate was seen writing, so that its segments stop at the protected tail. */
  live: boolean;
  /** Bytes past protected tails that did not move: what a crash leaves. They are among the segments. */
  pastTail: number;
  close(): Promise<void>;
}

export function unprotected(segments: Segment[]): LogSource {
  return { segments, known: [], absent: [], live: false, pastTail: 0, close: async () => {} };
}

/** With `committedOnly`, it leaves out whatever lies past the protected tails, and does not wait to see why it does. */
export async function ownLog(dir: string, committedOnly = false): Promise<LogSource> {
  const layout = findLayout(dir);
  // State comes first, so that the segments hold at least what it names.
  const protection = await readProtection(layout);
  if (!protection) return unprotected(segmentsOf(layout, []));
  try {
    return await protectedLog(layout, protection, committedOnly);
  } catch (error) {
    await protection.close();
    throw error;
  }
}

async function protectedLog(layout: Layout, protection: Protection, committedOnly: boolean): Promise<LogSource> {
  const all = segmentsOf(layout, protection.segments);
  const found = new Set(all.map((segment) => placeOf(segment)?.store));
  // A database that holds any log holds them all.
  const mayBeElsewhere = protection.isFleet && protection.segments.length === 0;
  const isAbsent = ({ store, size }: SealedHead): boolean => mayBeElsewhere && size > 0 && !found.has(store);
  const known = protection.known.filter((head) => !isAbsent(head));
  const tails = (await Promise.all(known.map((head) => findTail(all, head)))).filter((tail) => tail !== undefined);
  const source: LogSource = {
    ...unprotected(upToTails(all, tails)),
    known,
    protectedRoot: protection.rootDigest,
    absent: protection.known.filter(isAbsent).map(({ store }) => store),
    close: () => protection.close(),
  };
  const exceeded = tails.filter((tail) => bytesIn(upToTails(all, [tail])) < bytesIn(all));
  if (committedOnly || exceeded.length === 0) return source;

  const stuck = await notMoving(layout, exceeded);
  const moving = tails.filter((tail) => !stuck.includes(tail));
  const segments = upToTails(stuck.length > 0 ? segmentsOf(layout, protection.segments) : all, moving);
  const pastTail = bytesIn(segments) - bytesIn(upToTails(segments, stuck));
  return { ...source, segments, live: stuck.length < exceeded.length, pastTail };
}

async function notMoving(layout: Layout, tails: Tail[]): Promise<Tail[]> {
  let stuck = tails;
  for (const until = performance.now() + WRITER_PATIENCE_MS; stuck.length > 0 && performance.now() < until;) {
    await sleep(POLL_MS);
    const now = await readProtection(layout);
    await now?.close();
    stuck = stuck.filter(({ head }) =>
      now?.known.some(({ store, seal }) => store === head.store && seal === head.seal),
    );
  }
  return stuck;
}

/** A segment that the database holds takes the place of a file with its name. */
function segmentsOf(layout: Layout, inDatabase: Segment[]): Segment[] {
  const here = realpathSync('.');
  const short = (path: string): string => (relative(here, path).startsWith('..') ? path : relative(here, path));
  const moved = new Set(inDatabase.map(({ name }) => name));
  const files = LOG_KINDS.flatMap((kind) => segmentsIn(layout[kind])).filter(({ name }) => !moved.has(basename(name)));
  return [...files.map((file) => ({ ...file, name: short(file.name) })), ...inDatabase];
}
