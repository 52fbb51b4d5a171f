// Moves the oldest segments of this machine's stream to an archive. The order makes it safe to stop anywhere:
//   1. Verify both logs.   2. Copy, flush and read back.   3. Commit the prune receipts.   4. Remove, oldest first.
// The lock is held for step 3 and for each removal, never while reading or copying.
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { Event } from '../../../core/codes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Receipt, SealedHead } from '../../portable/formats.js';
import { judgeLog } from '../../portable/log-verdict.js';
import { type Run, type Scanned, scanFile } from '../../portable/scan.js';
import { readSegment } from '../evidence/audit.js';
import type { Coordinator } from '../evidence/coordinator.js';
import type { Follower } from '../evidence/follower.js';
import { record, whenHealthy } from '../evidence/record.js';
import { deleteExpiredCases, expiredCases } from '../evidence/retention.js';
import { sealedHeads } from '../evidence/state.js';
import type { Layout } from '../layout.js';
import { type CaseFile, type Cases, LOG_KINDS } from '../ports.js';
import { FileCases } from '../providers/file-cases.js';
import { segmentName } from '../providers/file-log.js';
import { realDisk } from '../providers/real-disk.js';
import { chunksFrom, streamIds } from '../replaying/history.js';
import { faultWords } from '../verifying/words.js';
import { archivedCases, copyInto, requireApart } from './archive.js';

export interface PruneOptions {
  /** How many of each log's newest segments stay, at least one. */
  keep?: number | undefined;
  /** Only segments whose receipts are all older than this go. */
  before?: number | undefined;
  archive?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface PruneReport {
  archive: string;
  dryRun: boolean;
  segments: { name: string; receipts: number; bytes: number }[];
  caseFiles: string[];
  /** Files of cases past their retention time, in the project and in the archive. */
  expiredCaseFiles: number;
}

type PruneDetail = { store: string; firstKept: number; seal: string; authorization: number; lost?: SealedHead[] };

interface Segment {
  name: string;
  follower: Follower;
  size: number;
  digest: string;
  run: Run;
}

export async function prune(coordinator: Coordinator, layout: Layout, options: PruneOptions): Promise<PruneReport> {
  const { keep = 1, before = Number.POSITIVE_INFINITY, dryRun = false } = options;
  const archive = resolve(options.archive ?? layout.archive);
  requireApart(archive, layout);
  if (!dryRun) await whenHealthy(coordinator, async () => {});
  const { id } = coordinator.snapshot.state.stream;
  const logs = await verifiedLogs(coordinator, keep);

  const going: Segment[] = [];
  const starts: PruneDetail[] = [];
  for (const segments of logs) {
    const count = segments.findIndex(({ run }, index) => index >= segments.length - keep || run.last.time >= before);
    if (count <= 0) continue;
    const { store, segment: firstKept, seal, authorization } = (segments[count] as Segment).run.start;
    going.push(...segments.slice(0, count));
    const lost = segments.slice(0, count).flatMap(({ run }) => run.notes.flatMap(lossesIn));
    starts.push({ store, firstKept, seal, authorization, ...(lost.length > 0 && { lost }) });
  }

  const { cases } = coordinator.providers;
  const archived = new FileCases(realDisk, archivedCases(archive));
  const expired = await expiredIn(coordinator, cases);
  const expiredInArchive = await expiredIn(coordinator, archived);
  const caseFiles = (await cases.files()).filter(
    ({ name, store, segment }) =>
      !expired.includes(name) && starts.some((start) => start.store === store && segment < start.firstKept),
  );
  if (!dryRun) {
    await deleteExpiredCases(coordinator);
    for (const name of expiredInArchive) await archived.remove(name);
  }
  if (!dryRun && going.length > 0) {
    await copyAll(archive, going, cases, caseFiles);
    const notes = withEarlierStarts(starts, going).map((detail) => ({ event: Event.PRUNE, detail }));
    await whenHealthy(coordinator, async () => {
      if (coordinator.snapshot.state.stream.id === id) return record(coordinator, notes);
      throw new ForewritError('LOG-CHANGED', 'a recovery started a new stream meanwhile. Run the command again');
    });
    for (const segment of going) await coordinator.locked(() => remove(coordinator, segment, caseFiles));
  }
  return {
    archive,
    dryRun,
    segments: going.map(({ name, size, run }) => ({ name, receipts: run.end.size - run.start.size, bytes: size })),
    caseFiles: caseFiles.map(({ name }) => name),
    expiredCaseFiles: expired.length + expiredInArchive.length,
  };
}

/** `verify` must go on reporting a gap after the receipt that tells it to has gone. */
function lossesIn({ artifact, detail }: Receipt): SealedHead[] {
  return ((artifact?.body.payload ?? detail) as { lost?: SealedHead[] }).lost ?? [];
}

/** Up to the protected tails. A segment that may go has every signature checked. */
async function verifiedLogs(coordinator: Coordinator, keep: number): Promise<Segment[][]> {
  const { authority, followers } = coordinator;
  const { stream } = coordinator.snapshot.state;
  const known = sealedHeads(stream);
  const scanned: Scanned[] = [];
  const logs: Segment[][] = [];
  for (const kind of LOG_KINDS) {
    const [follower, tail] = [followers[kind], stream[kind]];
    const segments: Segment[] = [];
    for (const { number, size: stored } of await follower.segments()) {
      if (number > tail.segment) break;
      const name = segmentName(stream.id, kind, number);
      const size = number === tail.segment ? tail.offset : stored;
      const hash = createHash('sha256');
      const hashed = async function* (): AsyncGenerator<Uint8Array> {
        for await (const chunk of readSegment(follower, number, size)) {
          hash.update(chunk);
          yield chunk;
        }
      };
      const file = await scanFile(authority, name, hashed(), { known, quick: number > tail.segment - keep });
      const [run] = file.runs;
      if (file.fault) throw unverified(faultWords(file.fault));
      if (
        run?.start.segment !== number ||
        run.end.segment !== number ||
        run.end.store !== follower.store ||
        file.runs[1]
      )
        throw unverified(`${name} does not hold that one segment.`);
      scanned.push(file);
      segments.push({ name, follower, size, digest: hash.digest('hex'), run });
    }
    logs.push(segments);
  }
  const { fault } = judgeLog(authority, scanned, known);
  if (fault) throw unverified(faultWords(fault));
  return logs;
}

const unverified = (why: string): Error =>
  new ForewritError(
    'LOG-FAULTY',
    `nothing was pruned, because the log does not verify. ${why} See \`forewrit verify\``,
  );

/** A prune receipt that is itself about to go is said again, or the start of the log that it explains would be a fault. */
function withEarlierStarts(starts: PruneDetail[], going: Segment[]): PruneDetail[] {
  const earlier = going
    .flatMap(({ run }) => run.notes)
    .flatMap(({ event, detail }) => (event === Event.PRUNE ? [detail as PruneDetail] : []));
  const latestLast = [...earlier, ...starts].sort((left, right) => left.firstKept - right.firstKept);
  return [...new Map(latestLast.map((detail) => [detail.store, detail])).values()];
}

async function copyAll(archive: string, going: Segment[], cases: Cases, caseFiles: CaseFile[]): Promise<void> {
  await realDisk.makeFolder(archive, true);
  for (const { name, follower, size, digest, run } of going)
    await copyInto(archive, { name, digest, mode: 0o644, chunks: readSegment(follower, run.start.segment, size) });
  await realDisk.makeFolder(archivedCases(archive));
  for (const { name, modified } of caseFiles) {
    const chunks = chunksFrom((offset, length) => cases.read(name, offset, length));
    await copyInto(archivedCases(archive), { name, modified, mode: 0o600, chunks });
  }
}

/** Its cases go first, so that none is ever left without a segment to be pruned with. */
async function remove(
  { deadline, providers }: Coordinator,
  { follower, run }: Segment,
  files: CaseFile[],
): Promise<void> {
  for (const { name, store, segment } of files) {
    if (store === run.start.store && segment === run.start.segment)
      await deadline.write('case store', providers.cases.remove(name));
  }
  await deadline.write('log', follower.log.cut(run.start.segment, 0));
}

/** An archive may be shared, and another deployment's cases have their own retention. */
async function expiredIn(coordinator: Coordinator, cases: Cases): Promise<string[]> {
  const streams = await streamIds(coordinator.providers);
  return (await expiredCases(coordinator, cases)).flatMap(({ name, store }) =>
    streams.includes(store.slice(0, 16)) ? [name] : [],
  );
}
