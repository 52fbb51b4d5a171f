import { Fault } from '../../core/codes.js';
import { parseUtf8 } from './bytes.js';
import { describeFault, type LogFault } from './faults.js';
import type { KnownHead, SealedHead } from './formats.js';
import type { Scanned } from './scan.js';
import type { Trust } from './trust.js';

export interface LogVerdict {
  /** Nothing in the given files is wrong. This says nothing about what is not in them. */
  intact: boolean;
  /** They also reach a head that is known from elsewhere, with no gap. */
  complete: boolean;
  receipts: number;
  seals: number;
  /** The first fault, in the order in which the files were given. */
  fault: LogFault | null;
  /** Each log that was found, and how many of its first receipts were pruned. */
  stores: (SealedHead & { root: string; pruned: number })[];
  /** Logs that an attended recovery gave up: how many receipts each had then, and how many the files hold. */
  gaps: { store: string; acknowledged: number; found: number }[];
  /** Of the root key that the verdict rests on. Compare it with one that you got some other way. */
  fingerprint: string;
}

type Joined = Pick<LogVerdict, 'complete' | 'stores' | 'gaps'> & {
  fault?: { code: string; run?: number; store: string };
};

/** Joins files that were scanned apart. `known` must be what they were scanned with. */
export function judgeLog(trust: Trust, files: Scanned[], known: KnownHead[] = []): LogVerdict {
  const runs = files.flatMap((file) => file.runs);
  const input = { runs: runs.map(({ start, end, notes }) => ({ start, end, notes })), known };
  const {
    fault: joinFault,
    complete,
    stores,
    gaps,
  } = parseUtf8<Joined>(trust.core.run('join', JSON.stringify(input))[0]);
  let fault = files.find((file) => file.fault)?.fault ?? null;
  if (!fault && joinFault) {
    const run = runs[joinFault.run ?? -1];
    const line = joinFault.code === Fault.TRUNCATED ? run?.lastLine : run?.firstLine;
    fault = describeFault(joinFault.code, run?.file ?? null, line ?? null);
    if (joinFault.code === Fault.NOT_A_LOG) fault.message = 'there is nothing to verify: the log is empty';
    else if (!run) fault.message += ` (nothing of ${joinFault.store} was found)`;
  }
  return {
    intact: !fault,
    complete: complete && !fault,
    receipts: runs.reduce((sum, { start, end }) => sum + end.size - start.size, 0),
    seals: runs.reduce((sum, { seals }) => sum + seals, 0),
    fault,
    stores: fault ? [] : stores,
    gaps,
    fingerprint: trust.summary.fingerprints.at(-1) as string,
  };
}
