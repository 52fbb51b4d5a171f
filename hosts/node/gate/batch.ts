// One shared commit: steps 1 to 5 for the calls that arrived together, and the order in which failures are met.
import { Cause, Reason } from '../../../core/codes.js';
import type { Decided, Stamped } from '../../portable/authority.js';
import type { Moment } from '../../portable/formats.js';
import { announcements } from '../evidence/announcements.js';
import { Commit } from '../evidence/commit.js';
import type { Coordinator } from '../evidence/coordinator.js';
import type { Healer } from '../evidence/healing.js';
import type { LogKind } from '../ports.js';
import { Asks, needsAsks } from './asks.js';
import { type Call, withhold } from './call.js';
import { NormalForms, type Site } from './normal-forms.js';
import type { Sessions } from './sessions.js';
import type { Waiting } from './waiting.js';

export interface Workings {
  coordinator: Coordinator;
  healer: Healer;
  sessions: Sessions;
  waiting: Waiting;
  site: Site;
}

/** Receipts that are durable, with protected state past them. */
export interface Recorded {
  log: LogKind;
  store: string;
  authority: string;
  /** The sequence number of the first decision. */
  firstSeq: number;
  decisions: Decided[];
}

const isPositive = ([, verdict]: Decided): boolean => verdict === 'allow' || verdict === 'ask';

export class Batch {
  /** Why the primary log did not take it, if it was tried. */
  error: unknown;
  notesWritten = false;
  #stamped: Stamped | undefined;

  constructor(
    private readonly workings: Workings,
    private readonly notes: readonly string[],
    private readonly calls: readonly Call[],
  ) {}

  /** Never throws. Undefined means that no decision was recorded, and then no call may run. */
  async commit(): Promise<Recorded | undefined> {
    try {
      return await this.workings.coordinator.locked(() => this.#commitLocked());
    } catch (error) {
      this.error = error;
      for (const call of this.calls) withhold(call, error, Reason.STATE_UNAVAILABLE);
      return undefined;
    }
  }

  async #commitLocked(): Promise<Recorded | undefined> {
    const { coordinator, healer, sessions, site } = this.workings;
    if (!coordinator.isHealthy) await healer.heal();
    const forms = new NormalForms(coordinator.authority, site);
    for (const call of this.calls) {
      forms.apply(call);
      if (call.signal?.aborted) withhold(call, call.signal.reason, Reason.ABORTED);
    }
    const stored = await sessions.load(this.calls);
    const moment = coordinator.moment();
    if (moment.mode !== 'normal') return this.#toFallback(moment);
    try {
      return await this.#toPrimary(moment, (commit, notes) => this.#decide(commit, notes, stored));
    } catch (error) {
      this.error = error;
      return this.#afterFailure(moment);
    }
  }

  /** A call that turns out to need more than a decision is amended, and the commit is stamped again. */
  async #decide(commit: Commit, notes: string[], stored: Map<string, string[]>): Promise<Stamped> {
    const { coordinator, sessions, waiting } = this.workings;
    const stamp = (): Stamped => {
      this.#stamped = commit.stamp(notes, this.calls);
      return this.#stamped;
    };
    let stamped = stamp();
    if (needsAsks(this.calls, stamped.decisions)) {
      await new Asks(coordinator, waiting, commit.moment).settle(this.calls, stamped.decisions);
      stamped = stamp();
    }
    return (await sessions.save(this.calls, stamped.decisions, stored)) ? stamped : stamp();
  }

  async #toPrimary(
    moment: Moment,
    stamp: (commit: Commit, notes: string[]) => Stamped | Promise<Stamped>,
  ): Promise<Recorded | undefined> {
    const { coordinator } = this.workings;
    const owed = announcements(coordinator.authority, coordinator.snapshot.state.stream, moment.clock);
    const notes = [...owed.notes, ...this.notes];
    if (notes.length + this.calls.length === 0) return undefined;
    const commit = new Commit(coordinator, 'primary', moment);
    const recorded = await this.#write(commit, await stamp(commit, notes), { ...owed.change, mode: 'normal' });
    this.notesWritten = true;
    return recorded;
  }

  /** An allow that was not recorded becomes one denial, which gets one attempt of its own. It is never tried again. */
  async #afterFailure(moment: Moment): Promise<Recorded | undefined> {
    const { coordinator } = this.workings;
    const decisions = this.#stamped?.decisions;
    for (const [index, call] of this.calls.entries()) {
      const decided = decisions?.[index];
      if (decided && !isPositive(decided)) continue;
      withhold(call, this.error);
      if (decided) call.request.original = decided[3];
    }
    try {
      await coordinator.refresh();
      await coordinator.followLogs();
      // A negative that the primary log has failed goes straight to the fallback log.
      if (this.calls.length > 0 && coordinator.isHealthy && decisions?.every(isPositive)) {
        return await this.#toPrimary(moment, (commit, notes) => commit.stamp(notes, this.calls));
      }
    } catch {
      // The fallback log is next, whatever went wrong.
    }
    return this.#toFallback(moment);
  }

  async #toFallback(moment: Moment): Promise<Recorded | undefined> {
    const { coordinator, sessions } = this.workings;
    if (this.calls.length === 0) return undefined;
    try {
      if (coordinator.standings.fallback !== 'agrees' || coordinator.snapshot.state.stream.retiring)
        throw new Error('no fallback');
      const commit = new Commit(coordinator, 'fallback', moment);
      const stamped = commit.stamp([], this.calls);
      for (const [index, call] of this.calls.entries()) sessions.note(call, stamped.decisions[index]?.[5] ?? []);
      return await this.#write(commit, stamped, { mode: 'recovery-only' });
    } catch {
      await coordinator.setLatch(Cause.OUTAGE).catch(() => {});
      for (const call of this.calls) withhold(call, this.error);
      return undefined;
    }
  }

  async #write(commit: Commit, stamped: Stamped, change: Parameters<Commit['write']>[1]): Promise<Recorded> {
    const { decisions, head } = stamped;
    try {
      await commit.writeCases(stamped);
    } catch (error) {
      // Nothing runs without its case. A negative is better recorded without one than not at all.
      if (decisions.some(isPositive)) throw error;
    }
    await commit.write(stamped, change);
    return {
      log: commit.kind,
      store: head.store,
      authority: commit.authority.digest,
      firstSeq: head.size - decisions.length,
      decisions,
    };
  }
}
