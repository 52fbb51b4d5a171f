// All that `forewrit verify` does for a log, short of putting it into words.
import { Fault } from '../../../core/codes.js';
import { type Checkpoint, openCheckpoint } from '../../portable/checkpoint.js';
import { ForewritError } from '../../portable/errors.js';
import type { KnownHead } from '../../portable/formats.js';
import { judgeLog, type LogVerdict } from '../../portable/log-verdict.js';
import type { Trust } from '../../portable/trust.js';
import { type Located, locate, readSmallFile, trustOf } from './locate.js';
import type { LogSource } from './own-log.js';
import { progressBar } from './progress.js';
import { scanSegments } from './scan-segments.js';
import { bytesIn, type Segment } from './segments.js';

const MAX_ATTEMPTS = 3;

export interface VerifyRequest {
  paths: string[];
  dir: string;
  trust?: string | undefined;
  root?: string | undefined;
  checkpoints?: string[] | undefined;
  quick?: boolean | undefined;
}

export interface FilesVerdict extends LogVerdict, Pick<LogSource, 'live' | 'pastTail' | 'absent'> {
  quick: boolean;
  /** Whether the log had to reach the heads in protected state. */
  protectedState: boolean;
  /** `bundled` ones were found among the files, and so come from whoever gave those. */
  checkpoints: (Checkpoint & { file: string; bundled: boolean })[];
  /** Whether the root was compared with one from outside the files. */
  rootPinned: boolean;
}

/** A prune that runs meanwhile takes segments away under the scan. It then starts again. */
export async function verifyFiles(request: VerifyRequest): Promise<FilesVerdict> {
  for (let attempt = 1; ; attempt++) {
    const located = await locate(request.paths, request.dir, request.trust);
    const mayRetry = attempt < MAX_ATTEMPTS;
    try {
      const verdict = await verifyLocated(located, request);
      if (!(mayRetry && verdict.live && verdict.fault?.code === Fault.SEGMENT_MISSING)) return verdict;
    } catch (error) {
      if (!mayRetry || (error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    } finally {
      await located.source.close();
    }
  }
}

export async function verifySegments(
  trust: Trust,
  segments: Segment[],
  known: KnownHead[],
  quick: boolean,
): Promise<LogVerdict> {
  const progress = progressBar(bytesIn(segments));
  const scanned = await scanSegments(trust, segments, { known, quick }, progress.add).finally(progress.clear);
  return judgeLog(trust, scanned, known);
}

async function verifyLocated(located: Located, request: VerifyRequest): Promise<FilesVerdict> {
  const { root, quick = false, checkpoints: given = [] } = request;
  const { segments, known, live, pastTail, absent, protectedRoot } = located.source;
  const trust = await trustOf(located, root);
  const checkpoints: FilesVerdict['checkpoints'] = [];
  for (const file of new Set([...given, ...located.checkpointPaths])) {
    checkpoints.push({ ...(await readCheckpoint(trust, file)), file, bundled: !given.includes(file) });
  }
  const heads = [...known, ...checkpoints.map(({ store, size, root }) => ({ store, size, root }))];
  const verdict = await verifySegments(trust, segments, heads, quick);
  const protectedState = protectedRoot !== undefined;
  return {
    ...verdict,
    complete: verdict.complete && absent.length === 0,
    rootPinned: root !== undefined || protectedState,
    quick,
    protectedState,
    checkpoints,
    live,
    pastTail,
    absent,
  };
}

function readCheckpoint(trust: Trust, file: string): Promise<Checkpoint> {
  return openCheckpoint(trust, readSmallFile(file, 'checkpoint')).catch(({ code, message }: ForewritError) => {
    throw new ForewritError(code, `${file}: ${message}`);
  });
}
