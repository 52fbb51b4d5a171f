// All that `forewrit verify` does for a log, short of putting it into words.
import { Fault } from '../../../core/codes.js';
import { ForewritError } from '../../portable/errors.js';
import { judgeLog, type LogVerdict } from '../../portable/log-verdict.js';
import type { Trust } from '../../portable/trust.js';
import { openTrust, ROOT_MISMATCH } from '../../portable/verify-log.js';
import { nodePlatform } from '../platform.js';
import { type Located, locate, readSmallFile } from './locate.js';
import type { LogSource } from './own-log.js';
import { progressBar } from './progress.js';
import { scanSegments } from './scan-segments.js';
import { bytesIn } from './segments.js';

const MAX_ATTEMPTS = 3;

export interface VerifyRequest {
  paths: string[];
  dir: string;
  trust?: string | undefined;
  root?: string | undefined;
  checkpoints?: string[] | undefined;
  quick?: boolean | undefined;
}

export interface FilesVerdict extends LogVerdict, Pick<LogSource, 'live' | 'pastTail'> {
  quick: boolean;
  /** Where the heads that the log had to reach came from. */
  against: ('protected state' | 'checkpoint')[];
  /** Whether the root was compared with one from outside the files. */
  rootPinned: boolean;
}

export async function trustOf({ source, trustPath }: Located, root?: string): Promise<Trust> {
  const trust = await openTrust(nodePlatform(), { trust: readSmallFile(trustPath, 'trust file'), root });
  if (source.protectedRoot === undefined || trust.summary.fingerprints.includes(source.protectedRoot)) return trust;
  throw new ForewritError(
    ROOT_MISMATCH,
    `${trustPath} does not have the root that protected state holds. Restore it from version control`,
  );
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

async function verifyLocated(located: Located, { root, quick = false }: VerifyRequest): Promise<FilesVerdict> {
  const { segments, live, pastTail, protectedRoot, known } = located.source;
  const trust = await trustOf(located, root);
  const progress = progressBar(bytesIn(segments));
  const scanned = await scanSegments(trust, segments, { known, quick }, progress.add).finally(progress.clear);
  const against: FilesVerdict['against'] = known.length > 0 ? ['protected state'] : [];
  const rootPinned = root !== undefined || protectedRoot !== undefined;
  return { ...judgeLog(trust, scanned, known), quick, against, rootPinned, live, pastTail };
}
