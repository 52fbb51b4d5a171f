// Steps 1 and 2 of a commit: the stream's lock, and a view of state, latch, authority and logs taken under it.
// Also the two ways in which that view changes: advancing protected state, and setting the latch.
import { Cause } from '../../../core/codes.js';
import type { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import { FLOOR_KINDS, type Grant, type Moment } from '../../portable/formats.js';
import type { Signer } from '../../portable/signer.js';
import type { Platform } from '../../portable/trust.js';
import type { Clock, Keyring, LogKind, Providers, State, Timers } from '../ports.js';
import { Deadline } from './deadline.js';
import { Follower, type Standing } from './follower.js';
import { loadRelease } from './releases.js';
import {
  exitStatus,
  laterTime,
  requireLatch,
  requireState,
  type Snapshot,
  sameFloors,
  sameProgress,
  storeOf,
} from './state.js';

export const DEFAULT_DEADLINE_MS = 5000;
const TRUST_RETRY_MS = 10_000;

export interface Surroundings {
  providers: Providers;
  keyring: Keyring;
  platform: Platform;
  clock: Clock;
  timers: Timers;
  deadlineMs: number;
}

export type Followers = Record<LogKind, Follower>;

export const isUnattendedCause = (cause: string): boolean => cause === Cause.OUTAGE || cause === Cause.CRASH;

export class Coordinator {
  readonly providers: Providers;
  readonly deadline: Deadline;
  snapshot!: Snapshot;
  authority!: Authority;
  followers!: Followers;
  /** How each log stood when it was last looked at. `unreadable` is an outage, not a finding. */
  standings: Record<LogKind, Standing | 'unreadable'> = { primary: 'agrees', fallback: 'agrees' };
  /** A cause that could not be made durable. It blocks this process until a recovery has happened. */
  unlatched: string | null = null;
  /** Whether protected state names floors that the loaded release does not have, or went back to older ones. */
  floorMismatch = false;
  /** The authority under which the published trust file was last looked at. */
  #trustSeenTo: Authority | undefined;
  #turns: Promise<unknown> = Promise.resolve();
  readonly #signers = new WeakMap<Authority, Map<string, Signer>>();

  private constructor(
    readonly surroundings: Surroundings,
    private readonly thorough: boolean,
  ) {
    this.providers = surroundings.providers;
    this.deadline = new Deadline(surroundings.timers, surroundings.deadlineMs);
  }

  /** Reads state and authority, but neither log. With `thorough`, the first look at a log checks every signature. */
  static async open(surroundings: Surroundings, thorough: boolean): Promise<Coordinator> {
    const coordinator = new Coordinator(surroundings, thorough);
    await coordinator.refresh();
    return coordinator;
  }

  /** Whether state and latch allow work, as last read. */
  get isSettled(): boolean {
    return this.unlatched === null && !this.floorMismatch && exitStatus(this.snapshot) === 'settled';
  }

  get isHealthy(): boolean {
    return this.isSettled && this.standings.primary === 'agrees' && this.standings.fallback === 'agrees';
  }

  /** A clock that fails reads as zero, which is behind any trusted time. */
  now(): number {
    try {
      const now = Math.floor(this.surroundings.clock.now());
      return now >= 0 && now <= 8.64e15 ? now : 0;
    } catch {
      return 0;
    }
  }

  moment(): Moment {
    const { time, stream, authority } = this.snapshot.state;
    const mode = !this.isHealthy ? 'recovery-only' : authority === this.authority.digest ? 'normal' : 'stale-authority';
    return { clock: this.now(), epoch: time.epoch, highest: time.highest, mode, recovery: stream.recovery };
  }

  /** The first of the authority's live grants that is wanted, and whose key this process has. */
  signer(authority: Authority, wanted: (grant: Grant) => boolean): Signer | undefined {
    const known = this.#signers.getOrInsertComputed(authority, () => new Map());
    for (const grant of authority.liveGrants) {
      const signer = wanted(grant) && (known.get(grant.key) ?? this.surroundings.keyring(grant));
      if (!signer) continue;
      known.set(grant.key, signer);
      return signer;
    }
  }

  /** Runs `work` when nothing else in this process is using the coordinator. It takes no lock. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turns.then(work);
    this.#turns = result.catch(() => {});
    return result;
  }

  /** Runs `work` under the stream's lock, with a fresh view. Throws if the lock, the state or the policy cannot be had. */
  locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.inTurn(async () => {
      const { deadline } = this;
      const letGoLate = (late: Promise<(() => void) | null>): unknown =>
        late.then((letGo) => letGo?.()).catch(() => {});
      const letGo = await deadline.within('lock', this.providers.lock.acquire(deadline.milliseconds), letGoLate);
      if (typeof letGo !== 'function')
        throw new ForewritError('LOCK-BUSY', "another process holds the log's lock and does not let go");
      try {
        await this.refresh();
        await deadline.within('protected state', this.providers.state.secure());
        await this.followLogs();
        if (this.#trustSeenTo !== this.authority && this.isHealthy) await this.mendTrust();
        return await work();
      } finally {
        deadline.release(letGo);
      }
    });
  }

  /** Reads state and latch, and loads the release if a floor has moved. */
  async refresh(): Promise<void> {
    const before = this.snapshot?.state.stream;
    await this.#readSnapshot();
    const { authority, floors, stream } = this.snapshot.state;
    const hasRecovered = before !== undefined && stream.recovery > before.recovery;
    if (authority !== this.authority?.digest) await this.#loadAuthority(authority, hasRecovered);
    this.floorMismatch = !sameFloors(floors, this.authority.floors);
    // A sibling's unattended exit from an outage says nothing about a fault that only this process has found.
    if (hasRecovered && (stream.id !== before.id || isUnattendedCause(this.unlatched ?? Cause.OUTAGE)))
      this.unlatched = null;
    if (this.followers?.primary.store !== storeOf(stream.id, 'primary') || (hasRecovered && this.#doubtsLogs)) {
      this.followers = this.followersOf(stream.id);
    }
  }

  /** Verifies whatever was added to either log. Up to the protected tails this is safe without the lock. */
  async followLogs(): Promise<void> {
    const { latch, state } = this.snapshot;
    // Only a person can lift such a latch, so verifying the same fault again for every call would gain nothing.
    const isHopeless = latch.cause !== null && !isUnattendedCause(latch.cause);
    for (const kind of ['primary', 'fallback'] as const) {
      if (isHopeless && (this.standings[kind] === 'faulty' || this.standings[kind] === 'behind')) continue;
      this.standings[kind] = await this.followers[kind]
        .follow(this.authority, state.stream[kind])
        .catch(() => 'unreadable' as const);
    }
  }

  followersOf(stream: string): Followers {
    const { deployment } = this.authority.summary;
    const follower = (kind: LogKind): Follower =>
      new Follower(this.providers.log(stream, kind), storeOf(stream, kind), deployment, this.deadline, this.thorough);
    const followers = { primary: follower('primary'), fallback: follower('fallback') };
    if (followers.primary.log.location !== followers.fallback.log.location) return followers;
    throw new ForewritError(
      'LOGS-ALIASED',
      'the primary and the fallback log are in one place. Give each a folder of its own',
    );
  }

  /** Step 5. An acknowledgment proves nothing, so this returns only once `to` has been read back. */
  async advance(to: State): Promise<void> {
    const { state } = this.providers;
    const from = this.snapshot.state;
    const isStored = (): boolean => {
      const stored = this.snapshot.state;
      const hasFloors =
        to.authority === from.authority ||
        FLOOR_KINDS.every((kind) => stored.floors[kind].generation >= to.floors[kind].generation);
      return hasFloors && sameProgress(stored.stream, to.stream) && laterTime(stored.time, to.time) === stored.time;
    };
    let cause: unknown;
    let refused = false;
    try {
      refused = (await this.deadline.within('protected state', state.advance(from, to))) === false;
      await this.#readSnapshot();
      if (!refused && isStored()) return;
    } catch (error) {
      cause = error;
    }
    if (!refused) {
      // It may have happened, or may yet. After the fence it cannot, so what is read then is final.
      await this.deadline.within('protected state', state.fence());
      await this.#readSnapshot();
      if (this.snapshot.state.stream.worker > from.stream.worker && isStored()) return;
    }
    throw new ForewritError('STATE-NOT-ADVANCED', 'protected state did not take the change', { cause });
  }

  /** Changes only the stream's own state. */
  advanceStream(change: Partial<State['stream']>): Promise<void> {
    const { state } = this.snapshot;
    return this.advance({ ...state, stream: { ...state.stream, ...change } });
  }

  /** Sets the latch, unless it already holds a cause that is as grave. If that fails, this process remembers. */
  async setLatch(cause: string): Promise<void> {
    if (this.unlatched === null || isUnattendedCause(this.unlatched)) this.unlatched = cause;
    const wanted = this.unlatched;
    const holds = (): boolean => {
      const { latch, state } = this.snapshot;
      if (latch.cause === null || latch.generation <= state.stream.recovery) return false;
      return latch.cause === wanted || isUnattendedCause(wanted) || latch.cause === Cause.STATE_MISSING;
    };
    if (!holds()) {
      const { recovery } = this.snapshot.state.stream;
      await this.deadline.writeInOrder('latch', () => this.providers.latch.set(wanted, recovery));
      await this.readLatch();
      if (!holds()) throw new ForewritError('LATCH-NOT-SET', 'the latch did not take the change');
    }
    this.unlatched = null;
  }

  /** Call it under the lock, once the authority is active: a trust file that ran ahead could retire a key too early. */
  async publishTrust(authority: Authority, replacesForeign = false): Promise<void> {
    this.#trustSeenTo = authority;
    await this.deadline.write('trust file', this.providers.publishTrust(authority.trustFile, replacesForeign));
  }

  /** An activation may have died before it published. No call depends on the file, so a failure is only tried again. */
  async mendTrust(): Promise<void> {
    await this.publishTrust(this.authority).catch(() => {
      this.surroundings.timers.idle(TRUST_RETRY_MS, () => {
        this.#trustSeenTo = undefined;
      });
    });
  }

  async readLatch(): Promise<void> {
    const latch = requireLatch(await this.deadline.within('latch', this.providers.latch.read()));
    this.snapshot = { state: this.snapshot.state, latch };
  }

  get #doubtsLogs(): boolean {
    return Object.values(this.standings).some((standing) => standing === 'behind' || standing === 'faulty');
  }

  async #readSnapshot(): Promise<void> {
    const state = await this.deadline.within('protected state', this.providers.state.read());
    const latch = await this.deadline.within('latch', this.providers.latch.read());
    try {
      this.snapshot = { state: requireState(state), latch: requireLatch(latch) };
    } catch (error) {
      // A provider that has talked nonsense is not simply believed again: the way back is a recovery, on the record.
      this.unlatched ??= Cause.OUTAGE;
      throw error;
    }
  }

  /** Floors that went back are a mismatch, unless a recovery has since accepted them. */
  async #loadAuthority(digest: string, acceptAny: boolean): Promise<void> {
    const next = await this.deadline.within(
      'artifact store',
      loadRelease(this.surroundings.platform, this.providers, digest),
    );
    if (this.authority && !acceptAny && !this.authority.precedes(next)) return;
    this.authority = next;
  }
}
