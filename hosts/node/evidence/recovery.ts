// Leaves recovery-only mode. The order matters: a crash after any step leaves the stream in the same row of the table.
//   1. Make recovery-only durable.   2. Flush what is kept; set aside and cut what is torn.
//   3. Append the exit receipt.      4. Advance protected state to it.      5. Clear the latch.
import { Cause, Event } from '../../../core/codes.js';
import { signArtifact } from '../../portable/artifacts.js';
import type { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import type { Grant, Moment, SealedHead } from '../../portable/formats.js';
import type { Signer } from '../../portable/signer.js';
import { sha256Hex } from '../digest.js';
import { LOG_KINDS, type State, type StreamState } from '../ports.js';
import { prepareActivation, type ReleaseMaker } from './activation.js';
import { announcements } from './announcements.js';
import { Commit } from './commit.js';
import { type Coordinator, type Followers, isUnattendedCause } from './coordinator.js';
import { type Diagnosis, inspectLogs } from './diagnosis.js';
import type { Excess } from './excess.js';
import { storeFormerHeads } from './former-heads.js';
import { flushEnd, keepValid, salvaged, setAsideFaulty } from './salvage.js';
import { laterTime, newStream, sealedHead, sealedHeads } from './state.js';

const ACTION_LIFETIME_MS = 3_600_000;

export const recoversUnattended = (grant: Grant): boolean => grant.recovery === 'unattended';

export interface ExitOptions {
  /** Gives the signer of the recovery action, under the authority that the exit is made in. */
  signerUnder(authority: Authority): Signer | undefined;
  /** A newer release to carry, so that a lost or expired key is no dead end. */
  release?: ReleaseMaker | undefined;
}

/** Step 1 by itself, for a gate that may not or cannot go on to the rest. */
export async function enterRecovery(coordinator: Coordinator, cause: string): Promise<void> {
  await coordinator.setLatch(cause);
  const { mode, worker } = coordinator.snapshot.state.stream;
  if (mode === 'recovery-only') return;
  await coordinator.advanceStream({ mode: 'recovery-only', worker: worker + 1 });
  // That read the latch again. One that another process set but could not flush may be gone by now.
  await coordinator.setLatch(cause);
}

/** Carries out a diagnosis that was made under this same hold of the lock. */
export async function recover(coordinator: Coordinator, diagnosis: Diagnosis, options: ExitOptions): Promise<void> {
  const { plan } = diagnosis;
  if (plan.cause !== undefined) {
    await enterRecovery(coordinator, plan.cause);
    await writeExit(
      coordinator,
      plan.action === 'new-stream' ? await nextStream(coordinator) : sameStream(coordinator, diagnosis),
      options,
    );
  }
  if (plan.action !== 'none') await clearLatch(coordinator);
}

/** The stream that the exit is written to. */
interface Destination {
  stream: StreamState;
  followers: Followers;
  primary: Excess;
  fallback: Excess;
  lost?: SealedHead[];
}

function sameStream({ snapshot, followers }: Coordinator, { primary, fallback }: Diagnosis): Destination {
  return { stream: snapshot.state.stream, followers, primary, fallback };
}

/** Its id follows from the old one's, so an attempt that crashed is found and continued, not left behind. */
async function nextStream(coordinator: Coordinator): Promise<Destination> {
  const old = coordinator.snapshot.state.stream;
  const ordinal = ((Number.parseInt(old.id.slice(0, 4), 16) + 1) & 0xffff).toString(16).padStart(4, '0');
  const stream = { ...newStream(ordinal + sha256Hex(old.id).slice(0, 12)), worker: old.worker };
  const followers = coordinator.followersOf(stream.id);
  const furthest = await setAsideFaulty(coordinator);
  await coordinator.deadline.within('artifact store', storeFormerHeads(coordinator.providers, old.id, furthest));
  return { stream, followers, ...(await inspectLogs(coordinator, followers, stream)), lost: sealedHeads(old) };
}

async function writeExit(coordinator: Coordinator, destination: Destination, options: ExitOptions): Promise<void> {
  const { followers, lost } = destination;
  for (const kind of LOG_KINDS) await keepValid(coordinator, followers[kind], destination[kind]);
  const sideFiles = await salvaged(coordinator);
  // The exit's own append flushes the primary log.
  if (sideFiles.length > 0) await flushEnd(followers.fallback, destination.fallback.cursor);
  const stream = {
    ...destination.stream,
    primary: destination.primary.cursor.tail,
    fallback: destination.fallback.cursor.tail,
  };
  const adopted = destination.fallback.authority;
  const authority = options.release ? await prepareActivation(coordinator, adopted, options.release, stream) : adopted;
  const signer = options.signerUnder(authority);
  if (!signer)
    throw new ForewritError(
      'KEY-MISSING',
      'this process has no key that may sign this recovery. Run `forewrit recover`',
    );

  const { latch, state } = coordinator.snapshot;
  const cause = latch.cause as string;
  if (
    cause === Cause.STATE_MISSING &&
    authority.summary.authorization === coordinator.authority.summary.authorization
  ) {
    throw new ForewritError(
      'ROOT-NEEDED',
      'lost state needs a new authorization from the root key. Run `forewrit recover`',
    );
  }
  const moment = momentOfExit(coordinator, state, destination, cause);
  const issued = Math.max(moment.clock, moment.highest);
  if (issued >= authority.expires) {
    throw new ForewritError(
      'AUTHORITY-EXPIRED',
      'the signed policy has expired, so no recovery can be signed under it. Run `forewrit recover` where the root key is, or activate a newer release',
    );
  }
  const tails = { primary: sealedHead(stream, 'primary'), fallback: sealedHead(stream, 'fallback') };
  const action = signArtifact(authority.core, signer, {
    kind: 'recovery',
    payload: { cause, latch: latch.generation, epoch: moment.epoch, ...tails, ...(lost && { lost }) },
    deployment: authority.summary.deployment,
    authorization: authority.summary.authorization,
    issued,
    expires: issued + ACTION_LIFETIME_MS,
  });
  const artifact = await coordinator.deadline.within('signer', action);
  const exit = authority.noteLine({
    event: Event.RECOVERY_EXIT,
    artifact,
    detail: { salvaged: sideFiles },
  });
  const expiriesRecorded = Math.min(stream.expiriesRecorded, issued);
  const announced = { ...stream, expiriesRecorded, announced: destination.primary.last?.authority ?? stream.announced };
  const { notes, change } = announcements(authority, announced, issued, adopted);

  // From here the followers are past the protected tails. If the exit fails they find their way back by verifying.
  for (const kind of LOG_KINDS) followers[kind].cursor = destination[kind].cursor;
  const commit = new Commit(coordinator, 'primary', moment, authority, followers.primary);
  const stamped = commit.stamp([exit, ...notes]);
  const exited = {
    mode: 'recovery-exit-authorized',
    recovery: latch.generation,
    exit: stamped.noteIds[0],
    retiring: false,
  } as const;
  await commit.write(stamped, { ...announced, ...change, ...exited, worker: coordinator.snapshot.state.stream.worker });
  coordinator.followers = followers;
}

function momentOfExit(
  coordinator: Coordinator,
  state: State,
  { primary, fallback }: Destination,
  cause: string,
): Moment {
  const clock = coordinator.now();
  const adopted = [primary.last, fallback.last].flatMap((last) =>
    last ? [{ epoch: last.epoch, highest: last.time }] : [],
  );
  const trusted = adopted.reduce(laterTime, state.time);
  // Spent nonces may have gone back with protected state, even where that looks like a crash. A new epoch voids them all.
  const epoch = trusted.epoch + (primary.spendsApproval || !isUnattendedCause(cause) ? 1 : 0);
  const time = { epoch, highest: cause === Cause.CLOCK ? clock : trusted.highest };
  return { clock, ...time, mode: 'recovery-only', recovery: coordinator.snapshot.latch.generation };
}

async function clearLatch(coordinator: Coordinator): Promise<void> {
  const { recovery, exit } = coordinator.snapshot.state.stream;
  await coordinator.deadline.writeInOrder('latch', () => coordinator.providers.latch.clear(recovery, exit as string));
  await coordinator.refresh();
  await coordinator.followLogs();
  if (!coordinator.isHealthy)
    throw new ForewritError(
      'RECOVERY-INCOMPLETE',
      'the latch, protected state and the logs do not agree after the exit',
    );
  await coordinator.mendTrust();
}
