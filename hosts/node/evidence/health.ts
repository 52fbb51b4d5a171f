// Says, for a probe and for a person, whether calls can run, why not, and which command comes next.
import { Cause, Reason } from '../../../core/codes.js';
import { signsReceipts } from './commit.js';
import { type Coordinator, isUnattendedCause } from './coordinator.js';
import { recoversUnattended } from './recovery.js';

/** As the core has it. */
export const CLOCK_TOLERANCE_MS = 5000;

export interface Health {
  /** Whether a call that policy allows would run. */
  ready: boolean;
  mode: 'normal' | 'recovery-only' | 'unavailable' | 'closed';
  /** The reason that calls are denied with. Null when ready, like `advice`. */
  reason: string | null;
  /** Why the stream is in recovery, if it is. */
  cause: string | null;
  /** For an operator. It may name files and quote errors, so keep it from agents. */
  advice: string | null;
}

export const FINDINGS: Record<string, string> = {
  [Cause.OUTAGE]: 'evidence could not be recorded',
  [Cause.CRASH]: 'a process stopped in the middle of a commit',
  [Cause.INTEGRITY]: 'the log or the latch has been changed or damaged',
  [Cause.LOG_BEHIND]:
    'the log is shorter than protected state says: it was restored from an earlier copy, or files are missing',
  [Cause.LOG_AHEAD]:
    'the log is further ahead than a crash can leave it: protected state was restored from an earlier copy',
  [Cause.FLOOR_MISMATCH]: 'protected state names an older or another policy than the one that was active',
  [Cause.STATE_MISSING]: 'protected state was lost',
  [Cause.CLOCK]: 'trusted time is being set back',
};

const blocked = (mode: Health['mode'], reason: string, advice: string, cause: string | null = null): Health => ({
  ready: false,
  mode,
  reason,
  cause,
  advice,
});

export const CLOSED: Health = blocked('closed', Reason.CLOSED, 'The gate has been closed.');

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** `error` is why the last commit or recovery failed, if it did. */
export function describeHealth(coordinator: Coordinator, error?: unknown): Health {
  const { authority } = coordinator;
  if (!coordinator.isHealthy) return describeRecovery(coordinator, error);
  if (error !== undefined)
    return blocked('unavailable', Reason.EVIDENCE_UNAVAILABLE, `Calls are denied: ${messageOf(error)}.`);
  const { clock, highest } = coordinator.moment();
  if (clock + CLOCK_TOLERANCE_MS < highest) {
    const advice = `Calls are denied because the clock is behind the latest time seen, ${new Date(highest).toISOString()}. Set the clock; or, if that time was wrong, run \`forewrit recover --clock\`.`;
    return blocked('normal', Reason.CLOCK_BEHIND, advice);
  }
  if (Math.max(clock, highest) >= authority.expires) {
    const next =
      authority.trustFile.authorizations.at(-1)?.body.expires === authority.expires ? 'rotate --renew' : 'publish';
    return blocked(
      'normal',
      Reason.AUTHORITY_EXPIRED,
      `Calls are denied because the signed policy has expired. Check the clock, then run \`forewrit ${next}\`.`,
    );
  }
  if (!coordinator.signer(authority, signsReceipts)) {
    const advice =
      'Calls are denied because this machine has no authorized receipt key. Restore it, or run `forewrit rotate receipt`.';
    return blocked('unavailable', Reason.EVIDENCE_UNAVAILABLE, advice);
  }
  return { ready: true, mode: 'normal', reason: null, cause: null, advice: null };
}

function describeRecovery(coordinator: Coordinator, error: unknown): Health {
  const cause = causeOf(coordinator);
  const healsItself =
    isUnattendedCause(cause) && coordinator.signer(coordinator.authority, recoversUnattended) !== undefined;
  const next = healsItself
    ? 'A running gate recovers by itself once it can write; or run `forewrit recover`'
    : `Run \`forewrit recover\`${cause === Cause.LOG_BEHIND ? ', after putting the newest files back if you have them' : ''}`;
  const lastAttempt = error === undefined ? '' : ` The last attempt failed: ${messageOf(error)}.`;
  return blocked(
    'recovery-only',
    Reason.RECOVERY_ONLY,
    `Calls are denied because ${FINDINGS[cause] ?? cause}. ${next}.${lastAttempt}`,
    cause,
  );
}

/** From what has been seen so far. Only a diagnosis settles it. */
function causeOf({ standings, snapshot, unlatched, floorMismatch }: Coordinator): string {
  const seen = Object.values(standings);
  const latched = snapshot.latch.cause ?? unlatched;
  if (latched !== null && !isUnattendedCause(latched)) return latched;
  if (seen.includes('faulty')) return Cause.INTEGRITY;
  if (seen.includes('behind')) return Cause.LOG_BEHIND;
  if (floorMismatch) return Cause.FLOOR_MISMATCH;
  return latched ?? (seen.includes('ahead') ? Cause.CRASH : Cause.OUTAGE);
}
