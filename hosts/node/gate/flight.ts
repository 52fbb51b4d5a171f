// A call from its decision on: step 6, the handler, and the one result that its caller gets.
import { Reason } from '../../../core/codes.js';
import { outcomeLine } from '../../portable/authority.js';
import type { Envelope, Outcome } from '../../portable/formats.js';
import type { Passage, Stage } from '../embedded/stage.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { CLOCK_TOLERANCE_MS } from '../evidence/health.js';
import type { Recorded } from './batch.js';
import { type Call, sizeOf, withhold } from './call.js';
import { contentOf, NO_CONTENT } from './envelopes.js';
import { type CallResult, NoEffect, pending, type ReceiptRef, ran, refusal } from './results.js';
import type { Toolbox } from './toolbox.js';

export interface HandlerContext {
  /** The id of this call's allow receipt, which is durable. Use it as an idempotency key. */
  receiptId: string;
  operation: string;
  agent: string;
  subject: string | undefined;
  tenant: string | undefined;
  session: string | undefined;
  signal: AbortSignal | undefined;
}

export type Handler = (args: never, context: HandlerContext) => unknown;

/** What a flight needs of the queue that it is in. */
export interface Tower {
  readonly coordinator: Coordinator;
  readonly toolbox: Toolbox;
  /** Loads the stage for several approvals, the first time that a call needs it. */
  readonly stage: () => Promise<Stage>;
  note(line: string): void;
  decideAgain(flight: Flight): void;
  landed(flight: Flight, result: CallResult): void;
}

/** How often a call is decided again because its request was used up or voided while it looked. */
const MAX_ROUNDS = 8;

export class Flight {
  /** Whether its caller has had an answer. After that its handler never starts. */
  isSettled = false;
  readonly bytes: number;
  #passage: Passage | undefined;
  #rounds = 0;

  constructor(
    private readonly tower: Tower,
    readonly call: Call,
    private readonly resolve: (result: CallResult) => void,
    /** The number of the watch's tick in which it last joined the queue. */
    public tick: number,
  ) {
    this.bytes = sizeOf(call);
  }

  settle(result: CallResult): void {
    if (this.isSettled) return;
    this.isSettled = true;
    this.tower.landed(this, result);
    this.resolve(result);
  }

  decided(recorded: Recorded, index: number): void {
    const [id, verdict, reason, caseDigest, until, taints] = recorded.decisions[index] as Recorded['decisions'][number];
    const { log, store, authority, firstSeq } = recorded;
    const receipt = { id, log, store, seq: firstSeq + index, authority, case: caseDigest };
    const { call } = this;
    if (verdict === 'ask') void this.#hold(reason, receipt);
    else if (verdict !== 'allow')
      this.settle(refusal(verdict === 'deny' ? 'denied' : 'quarantined', reason, receipt, call.cause));
    else if (reason === Reason.APPROVED) void this.#dispatch(recorded, receipt, until, taints);
    else {
      const handler = this.tower.toolbox.find(this.tower.coordinator.authority, call.request.operation as string);
      const objection = this.#objection(recorded, until);
      if (handler && objection === undefined) this.#run(handler, reason, receipt, taints);
      else {
        this.#noteOutcome(receipt, 'not-run');
        this.settle(refusal('denied', objection ?? Reason.HANDLER_MISSING, receipt, this.tower.toolbox.error));
      }
    }
  }

  /** An operation with a profile goes on to the stage, which works outside the log's lock and may have it decided again. */
  async #hold(reason: string, receipt: ReceiptRef): Promise<void> {
    const { call, tower } = this;
    const { request } = call;
    const waits = pending(reason, receipt, request.waiting as string);
    if (this.isSettled || !tower.coordinator.authority.operations.get(request.operation as string)?.approval)
      return this.settle(waits);
    delete request.override;
    delete request.dispatch;
    try {
      const step = await (await tower.stage()).advance(call);
      if (step === 'waits') return this.settle(waits);
      if (step !== 'again') this.#passage = step;
      else if (++this.#rounds === MAX_ROUNDS) withhold(call, undefined, Reason.PERMIT_LAPSED);
    } catch (error) {
      withhold(
        call,
        error,
        (error as { code?: unknown })?.code === Reason.HANDLER_MISSING ? Reason.HANDLER_MISSING : undefined,
      );
    }
    tower.decideAgain(this);
  }

  async #dispatch(recorded: Recorded, receipt: ReceiptRef, until: number, taints: string[] | null): Promise<void> {
    const objection = this.#objection(recorded, until);
    const { outcome, reason, given } =
      objection === undefined
        ? await (this.#passage as Passage)(receipt, until)
        : ({ outcome: 'not-run', reason: objection, given: undefined } as const);
    if (outcome !== 'not-run') return this.#finish(outcome, reason, receipt, given, taints);
    this.#noteOutcome(receipt, outcome);
    this.settle(refusal('denied', reason, receipt, given));
  }

  /** Step 6: the last look, against what step 5 read, the clock and the abort signal. */
  #objection({ log, authority }: Recorded, until: number): string | undefined {
    const { coordinator } = this.tower;
    const { state } = coordinator.snapshot;
    const now = coordinator.now();
    if (this.isSettled || log !== 'primary') return Reason.PERMIT_LAPSED;
    if (this.call.signal?.aborted) return Reason.ABORTED;
    if (!coordinator.isHealthy) return Reason.RECOVERY_ONLY;
    if (state.authority !== authority || Math.max(now, state.time.highest) >= until) return Reason.PERMIT_LAPSED;
    return now + CLOCK_TOLERANCE_MS < state.time.highest ? Reason.CLOCK_BEHIND : undefined;
  }

  /** The point of no return. */
  #run(handler: Handler, reason: string, receipt: ReceiptRef, taints: string[] | null): void {
    const { request, args, signal } = this.call;
    const { operation, agent, subject, tenant, session } = request as Required<typeof request>;
    const finish = (outcome: Exclude<Outcome, 'not-run'>, given: unknown): void =>
      this.#finish(outcome, reason, receipt, given, taints);
    const threw = (cause: unknown): void => finish(isNoEffect(cause) ? 'failed' : 'indeterminate', cause);
    try {
      const given = handler(args as never, {
        receiptId: receipt.id,
        operation,
        agent,
        subject,
        tenant,
        session,
        signal,
      });
      Promise.resolve(given).then((value) => finish('completed', value), threw);
    } catch (cause) {
      threw(cause);
    }
  }

  #finish(
    outcome: Exclude<Outcome, 'not-run'>,
    reason: string,
    receipt: ReceiptRef,
    given: unknown,
    taints: string[] | null,
  ): void {
    const parents = this.call.request.inputs as Envelope[] | undefined;
    const content = outcome === 'completed' ? contentOf(given) : NO_CONTENT;
    this.#noteOutcome(receipt, outcome);
    this.settle(ran(outcome, reason, receipt, given, { content, taints, parents }));
  }

  #noteOutcome({ id, seq }: ReceiptRef, outcome: Outcome): void {
    this.tower.note(outcomeLine(id, seq, outcome));
  }
}

function isNoEffect(thrown: unknown): boolean {
  try {
    return thrown instanceof NoEffect;
  } catch {
    return false;
  }
}
