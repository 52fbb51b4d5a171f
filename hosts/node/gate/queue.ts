// Gathers the calls that arrive together into shared commits, one commit at a time, within the limits on what may wait.
import { Event, Reason } from '../../../core/codes.js';
import type { Moment } from '../../portable/formats.js';
import type { Stage } from '../embedded/stage.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { Batch, type Workings } from './batch.js';
import { type Call, sizeOf, withhold } from './call.js';
import { type CommitMessage, commitChannel, type DecisionMessage, decisionChannel } from './channels.js';
import { Flight, type Tower } from './flight.js';
import { judgeNow } from './judge-now.js';
import { type CallResult, refusal } from './results.js';
import type { Toolbox } from './toolbox.js';

const MAX_IN_FLIGHT = 65_536;
const MAX_IN_FLIGHT_BYTES = 256 << 20;
/** These keep a commit under its limit of 8 MiB, and the time for which it holds the event loop short. */
const MAX_BATCH_CALLS = 2048;
const MAX_BATCH_NOTES = 4096;
const MAX_BATCH_BYTES = 8 << 20;
/** How long an outcome waits for a commit to ride before it gets its own. */
const OUTCOME_DELAY_MS = 20;

export class Queue implements Tower {
  readonly coordinator: Coordinator;
  /** Why the last commit failed, if it did. */
  error: unknown;
  /** Called after each commit, or attempt at one. */
  afterCommit: () => void = () => {};
  #waiting: Flight[] = [];
  #committing: Flight[] = [];
  #notes: string[] = [];
  /** Calls that were refused with no receipt, by reason. */
  readonly #uncounted = new Map<string, number>();
  #inFlight = 0;
  #inFlightBytes = 0;
  #tick = 0;
  #isStopped = false;
  #running: Promise<void> | undefined;
  #cancelOutcomeTimer: (() => void) | undefined;
  #onEmpty: (() => void) | undefined;

  constructor(
    private readonly workings: Workings,
    readonly toolbox: Toolbox,
    readonly stage: () => Promise<Stage>,
  ) {
    this.coordinator = workings.coordinator;
  }

  get isIdle(): boolean {
    return this.#running === undefined;
  }

  get owesReceipts(): boolean {
    return this.#notes.length > 0 || this.#uncounted.size > 0;
  }

  get isFull(): boolean {
    return this.#inFlight >= MAX_IN_FLIGHT;
  }

  add(call: Call): Promise<CallResult> {
    if (this.isFull || this.#inFlightBytes + sizeOf(call) > MAX_IN_FLIGHT_BYTES) {
      return Promise.resolve(this.refuse(call, Reason.OVERLOADED));
    }
    return new Promise((resolve) => {
      const flight = new Flight(this, call, resolve, this.#tick);
      this.#inFlight++;
      this.#inFlightBytes += flight.bytes;
      this.#waiting.push(flight);
      this.commitSoon();
    });
  }

  decideAgain(flight: Flight): void {
    flight.tick = this.#tick;
    if (this.#isStopped) flight.settle(refusal('denied', Reason.CLOSED, null));
    else {
      this.#waiting.push(flight);
      this.commitSoon();
    }
  }

  /** Answers a call that gets no receipt of its own. A quarantine or a denial by policy stays what it is. */
  refuse(call: Call, withheld: string, moment?: Moment): CallResult {
    const unrecorded = { ...call, request: { ...call.request } };
    withhold(unrecorded, undefined, withheld);
    const { verdict, reason, taints } = judgeNow(this.workings, unrecorded, moment);
    this.workings.sessions.note(call, taints);
    this.#count(withheld, 1);
    return refusal(verdict === 'quarantine' ? 'quarantined' : 'denied', reason, null, call.cause);
  }

  note(line: string): void {
    this.#notes.push(line);
    if (this.#cancelOutcomeTimer || this.#isStopped) return;
    this.#cancelOutcomeTimer = this.coordinator.surroundings.timers.after(OUTCOME_DELAY_MS, () => {
      this.#cancelOutcomeTimer = undefined;
      this.commitSoon();
    });
  }

  landed({ bytes, call }: Flight, { status, reason, receipt }: CallResult): void {
    this.#inFlightBytes -= bytes;
    if (--this.#inFlight === 0) this.#onEmpty?.();
    if (!decisionChannel.hasSubscribers) return;
    const { operation = '' } = call.request;
    const known = this.coordinator.authority.operations.has(operation) ? operation : null;
    decisionChannel.publish({
      operation: known,
      status,
      reason,
      receipt: receipt?.id ?? null,
    } satisfies DecisionMessage);
  }

  /** Starts a commit unless one is under way. Even an empty one looks at the stream, heals it and writes what it owes. */
  commitSoon(): Promise<void> {
    this.#running ??= this.#commitAll();
    return this.#running;
  }

  /** Denies the calls that have waited for their decision through more than `ticks` ticks. */
  tick(ticks: number): void {
    const oldest = ++this.#tick - ticks;
    for (const flight of [...this.#committing, ...this.#waiting]) {
      if (flight.tick < oldest && !flight.isSettled)
        flight.settle(this.refuse(flight.call, Reason.EVIDENCE_UNAVAILABLE));
    }
    this.#waiting = this.#waiting.filter((flight) => !flight.isSettled);
  }

  /** Resolves when no call is in flight. */
  drained(): Promise<void> {
    return new Promise((resolve) => {
      if (this.#inFlight === 0) resolve();
      else this.#onEmpty = resolve;
    });
  }

  /** After this, an outcome that comes late starts no commit. */
  stop(): void {
    this.#isStopped = true;
    this.#cancelOutcomeTimer?.();
  }

  async #commitAll(): Promise<void> {
    const { timers } = this.coordinator.surroundings;
    let isStuck: boolean;
    do {
      // Lets the callers of the last commit call again first, so that they share the next one.
      await new Promise<void>((resolve) => timers.soon(resolve));
      isStuck = !(await this.#commitNext());
    } while (this.#waiting.length > 0 || (!isStuck && this.#notes.length > 0 && !this.#cancelOutcomeTimer));
    this.#running = undefined;
  }

  /** False if it had notes and could not write them. */
  async #commitNext(): Promise<boolean> {
    const started = performance.now();
    const flights = this.#takeFlights();
    const notes = this.#takeNotes();
    const counts = [...this.#uncounted];
    const refusals = counts.map(([reason, count]) =>
      this.coordinator.authority.noteLine({ event: Event.REFUSED, reason, count }),
    );
    const batch = new Batch(
      this.workings,
      notes.concat(refusals),
      flights.map(({ call }) => call),
    );
    this.#committing = flights;
    const recorded = await batch.commit();
    await this.toolbox.load(this.coordinator.authority);
    this.#committing = [];
    if (batch.notesWritten) for (const [reason, count] of counts) this.#count(reason, -count);
    else this.#notes = notes.concat(this.#notes);
    const provesNothing = this.error !== undefined && flights.length === 0;
    this.error = batch.error ?? (provesNothing ? await this.#probeCases() : undefined);
    if (commitChannel.hasSubscribers && (recorded || flights.length > 0)) {
      const message = { log: recorded?.log ?? null, calls: flights.length, milliseconds: performance.now() - started };
      commitChannel.publish(message satisfies CommitMessage);
    }
    if (recorded) for (const [index, flight] of flights.entries()) flight.decided(recorded, index);
    else this.#refuseAll(flights, batch.error !== undefined);
    this.afterCommit();
    return batch.notesWritten || notes.length === 0;
  }

  /** A commit with no call writes no case, so it does not show that calls can run again. Gives what went wrong. */
  async #probeCases(): Promise<unknown> {
    const { providers, deadline, followers } = this.coordinator;
    const { store, segment } = followers.primary.cursor.head;
    try {
      await deadline.within(
        'case store',
        providers.cases.append(store, segment, this.coordinator.now(), new Uint8Array()),
      );
    } catch (error) {
      return error;
    }
  }

  /** Calls whose own commit failed keep the reasons that they had before it did. */
  #refuseAll(flights: Flight[], wasTried: boolean): void {
    for (const flight of flights) {
      const { withheld = Reason.EVIDENCE_UNAVAILABLE } = flight.call.request;
      const moment = this.coordinator.moment();
      if (wasTried && withheld === Reason.EVIDENCE_UNAVAILABLE) moment.mode = 'normal';
      if (!flight.isSettled) flight.settle(this.refuse(flight.call, withheld, moment));
    }
  }

  #count(reason: string, added: number): void {
    const count = (this.#uncounted.get(reason) ?? 0) + added;
    if (count === 0) this.#uncounted.delete(reason);
    else this.#uncounted.set(reason, count);
  }

  #takeFlights(): Flight[] {
    let count = 0;
    let bytes = 0;
    for (const flight of this.#waiting) {
      bytes += flight.bytes;
      if (count > 0 && (count === MAX_BATCH_CALLS || bytes > MAX_BATCH_BYTES)) break;
      count++;
    }
    return this.#waiting.splice(0, count);
  }

  #takeNotes(): string[] {
    this.#cancelOutcomeTimer?.();
    this.#cancelOutcomeTimer = undefined;
    return this.#notes.splice(0, MAX_BATCH_NOTES);
  }
}
