// A call from its decision on: step 6, the handler, and the one result that its caller gets.
import { Reason } from '../../../core/codes.js';
import { outcomeLine } from '../../portable/authority.js';
import type { Envelope, Outcome } from '../../portable/formats.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { CLOCK_TOLERANCE_MS } from '../evidence/health.js';
import type { Recorded } from './batch.js';
import type { Call } from './call.js';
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
  note(line: string): void;
  landed(flight: Flight, result: CallResult): void;
}

export class Flight {
  /** Whether its caller has had an answer. After that its handler never starts. */
  isSettled = false;
  readonly bytes: number;

  constructor(
    private readonly tower: Tower,
    readonly call: Call,
    private readonly resolve: (result: CallResult) => void,
    /** The number of the watch's tick in which it arrived. */
    readonly tick: number,
  ) {
    this.bytes = call.argsText.length;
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
    if (verdict === 'ask') this.settle(pending(reason, receipt, call.request.waiting as string));
    else if (verdict !== 'allow')
      this.settle(refusal(verdict === 'deny' ? 'denied' : 'quarantined', reason, receipt, call.cause));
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
    const parents = request.inputs as Envelope[] | undefined;
    const finish = (outcome: Exclude<Outcome, 'not-run'>, given: unknown): void => {
      this.#noteOutcome(receipt, outcome);
      this.settle(
        ran(outcome, reason, receipt, given, {
          content: outcome === 'completed' ? contentOf(given) : NO_CONTENT,
          taints,
          parents,
        }),
      );
    };
    const threw = (cause: unknown): void => finish(isNoEffect(cause) ? 'failed' : 'indeterminate', cause);
    new Promise((resolve) => {
      resolve(
        handler(args as never, {
          receiptId: receipt.id,
          operation,
          agent,
          subject,
          tenant,
          session,
          signal,
        }),
      );
    }).then((value) => finish('completed', value), threw);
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
