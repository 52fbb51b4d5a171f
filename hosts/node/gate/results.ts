import type { Envelope } from '../../portable/formats.js';
import type { LogKind } from '../ports.js';
import { type Content, envelopeOf } from './envelopes.js';
import { type AgentView, agentView } from './projections.js';

/** Where a call's receipt is. */
export interface ReceiptRef {
  /** Its RFC 6962 leaf hash. */
  id: string;
  log: LogKind;
  store: string;
  seq: number;
  authority: string;
  case: string;
}

interface Common {
  /** A registered code. It is for your logs and your code; a model gets `forAgent`. */
  reason: string;
  /** Null only where nothing could be written. The next commit then counts the call. */
  receipt: ReceiptRef | null;
  /** Of what the handler gave or threw, to pass on as an input. Null if it did not run. */
  readonly envelope: Envelope | null;
  forAgent: AgentView;
  /** What the handler threw, or what was wrong with the call or the gate. It is never serialized. */
  cause?: unknown;
}

export type CallResult<Value = unknown> = Common &
  (
    | { status: 'completed'; value: Value; receipt: ReceiptRef; readonly envelope: Envelope }
    | { status: 'pending'; requestId: string }
    | { status: 'failed' | 'indeterminate' | 'denied' | 'quarantined' }
  );

export type Status = CallResult['status'];

/** Throw it from a handler to say that nothing happened. Anything else that a handler throws leaves that open. */
export class NoEffect extends Error {
  override readonly name: string = 'NoEffect';
}

export function refusal(
  status: 'denied' | 'quarantined',
  reason: string,
  receipt: ReceiptRef | null,
  cause?: unknown,
): CallResult {
  return withCause({ status, reason, receipt, envelope: null, forAgent: agentView(status, reason, receipt) }, cause);
}

export function pending(reason: string, receipt: ReceiptRef, requestId: string): CallResult {
  return {
    status: 'pending',
    requestId,
    reason,
    receipt,
    envelope: null,
    forAgent: agentView('pending', reason, receipt),
  };
}

/** What a handler's result is derived from. */
export interface Provenance {
  content: Content;
  taints: string[] | null;
  parents: Envelope[] | undefined;
}

export function ran(
  status: 'completed' | 'failed' | 'indeterminate',
  reason: string,
  receipt: ReceiptRef,
  given: unknown,
  from: Provenance,
): CallResult {
  const result = new HandlerResult(status, reason, receipt, from);
  return (status === 'completed' ? Object.assign(result, { value: given }) : withCause(result, given)) as CallResult;
}

class HandlerResult {
  #from: Provenance | undefined;
  #envelope: Envelope | undefined;
  readonly forAgent: AgentView;
  declare readonly envelope: Envelope;

  /** An own property, so that it survives spreading and JSON; made on first use, since most callers never read it. */
  static readonly #lazyEnvelope: PropertyDescriptor = {
    enumerable: true,
    get(this: HandlerResult): Envelope | undefined {
      const from = this.#from;
      if (from)
        this.#envelope = envelopeOf(from.content, {
          source: 'tool-result',
          taints: from.taints ?? [],
          parents: from.parents ?? [],
        });
      this.#from = undefined;
      return this.#envelope;
    },
  };

  constructor(
    readonly status: Status,
    readonly reason: string,
    readonly receipt: ReceiptRef,
    from: Provenance,
  ) {
    this.#from = from;
    this.forAgent = agentView(status, reason, receipt);
    Object.defineProperty(this, 'envelope', HandlerResult.#lazyEnvelope);
  }
}

function withCause<Result extends object>(result: Result, cause: unknown): Result {
  return cause === undefined ? result : Object.defineProperty(result, 'cause', { value: cause });
}
