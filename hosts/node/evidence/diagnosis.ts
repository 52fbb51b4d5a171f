// Gathers what the recovery table needs to know, and asks it. Nothing here writes.
import type { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import type { LogFault } from '../../portable/faults.js';
import { type LogFindings, planRecovery, type RecoveryPlan } from '../../portable/recovery-plan.js';
import type { Tail } from '../ports.js';
import { type Coordinator, type Followers, isUnattendedCause } from './coordinator.js';
import { type Excess, noExcess, readExcess } from './excess.js';
import type { Follower } from './follower.js';
import { loadRelease } from './releases.js';
import { exitStatus } from './state.js';

export interface Diagnosis {
  plan: RecoveryPlan;
  primary: Excess;
  fallback: Excess;
  fault: LogFault | null;
}

/** Call it under the lock. It looks at the newest log only; `olderFault` is what an audit found in the rest. */
export async function diagnose(coordinator: Coordinator, olderFault: LogFault | null = null): Promise<Diagnosis> {
  const { state, latch } = coordinator.snapshot;
  const { primary, fallback } = await inspectLogs(coordinator, coordinator.followers, state.stream);
  const fault = coordinator.followers.primary.fault ?? coordinator.followers.fallback.fault ?? olderFault;
  if (olderFault && primary.position === 'reaches' && fallback.position === 'reaches') primary.position = 'faulty';
  // A cache can show an activation's floors and then lose them. Its commit is still there, and adopting it mends that.
  const { digest } = coordinator.authority;
  const isActivationUnsettled = state.authority !== digest && primary.last?.authority === digest;
  const plan = planRecovery(coordinator.authority.core, {
    latched: gravest(latch.cause, coordinator.unlatched),
    floorMismatch: coordinator.floorMismatch && !isActivationUnsettled,
    exit: coordinator.unlatched === null ? exitStatus(coordinator.snapshot) : 'none',
    primary: findingsOf(primary),
    fallback: findingsOf(fallback),
  });
  return { plan, primary, fallback, fault };
}

export async function inspectLogs(
  coordinator: Coordinator,
  followers: Followers,
  tails: { primary: Tail; fallback: Tail },
): Promise<{ primary: Excess; fallback: Excess }> {
  const primary = await inspectLog(coordinator, followers.primary, tails.primary, coordinator.authority);
  return { primary, fallback: await inspectLog(coordinator, followers.fallback, tails.fallback, primary.authority) };
}

async function inspectLog(
  coordinator: Coordinator,
  follower: Follower,
  tail: Tail,
  authority: Authority,
): Promise<Excess> {
  const standing = await follower.follow(authority, tail);
  if (standing === 'behind' || standing === 'faulty') return noExcess(follower, authority, standing);
  const { surroundings, providers, deadline } = coordinator;
  return readExcess(follower, authority, async (current, digest) => {
    try {
      const next = await deadline.within('artifact store', loadRelease(surroundings.platform, providers, digest));
      return current.precedes(next) ? next : current;
    } catch (error) {
      // A store that cannot be read says nothing about the commit. A release that is not there does.
      if (error instanceof ForewritError && error.code === 'RELEASE-MISSING' && error.cause === undefined)
        return current;
      throw error;
    }
  });
}

function findingsOf({ position, commits, tornBytes, overrun }: Excess): LogFindings {
  return { position, commits, tornBytes, overrun };
}

function gravest(stored: string | null, remembered: string | null): string | null {
  return stored !== null && !isUnattendedCause(stored) ? stored : (remembered ?? stored);
}
