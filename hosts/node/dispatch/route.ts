// How the dispatcher reaches a provider, and what it makes of the replies.
import { type Files, type Judgement, type Packed, pack, type Question } from '../../portable/dispatch/judge.js';
import { sha256Hex } from '../digest.js';
import type { Awaitable } from '../ports.js';
import { canonicalBytes, parseDocument } from './canonical.js';
import type { Checker } from './checker.js';
import {
  type ActionPlan,
  type Binding,
  CONTROL,
  type ObservationRequest,
  type ProviderRecord,
  requestPaths,
} from './formats.js';
import { legacyBundle } from './signing.js';
import { requirePass, Stop } from './stop.js';

const SIGNATURE_HEADER = /^[A-Za-z0-9+/=_-]{20,8192}$/;

export interface Message {
  body: Uint8Array;
  /** Names are in lower case. */
  headers: Record<string, string | string[] | undefined>;
}

export interface Reply {
  status: number;
  body?: Uint8Array;
  /** The `Aidefend-Signature` header. */
  signature?: string | undefined;
  /** From a local executor, for its caller. Nobody signs it. */
  value?: unknown;
}

/** Each sends once, and gives up when `signal` aborts. */
export interface Route {
  observe(message: Message, signal: AbortSignal): Promise<Reply>;
  /** The wire format does not carry `policyVersion`, although the receipt must name it. */
  execute(message: Message, signal: AbortSignal, policyVersion: string): Promise<Reply>;
}

/** Gives the route for an entry of the provider registry, without calling the provider. */
export type Routes = (provider: ProviderRecord, name: string) => Awaitable<Route>;

export const refusesPrecondition = ({ status }: Reply): boolean => status === 409 || status === 412;

/** The exchanges about one action with its provider. `files` must have passed a check of the core. */
export class Conversation {
  readonly action: ActionPlan;
  readonly provider: ProviderRecord;
  /** Every reply, good or not, for the attempt's own record. */
  readonly replies: { status: number; body: string; signature: string | null }[] = [];
  readonly #plan: Uint8Array;
  readonly #binding: Binding;
  /** No reply is judged by the evidence, so that is left out. */
  readonly #packed: Packed;

  constructor(
    private readonly check: Checker,
    files: Files,
    private readonly requestId: string,
    private readonly timeoutMs: number,
  ) {
    const paths = requestPaths(requestId);
    this.#packed = pack(
      Object.fromEntries(Object.entries(files).filter(([path]) => !path.startsWith(paths.artifacts))),
    );
    this.#plan = files[paths.action] as Uint8Array;
    this.action = parseDocument(this.#plan);
    const { action_id, evidence_profile, state_binding } = this.action;
    const { policy_version } = parseDocument<Binding>(files[CONTROL.policy] as Uint8Array);
    const { providers } = parseDocument<{ providers: Record<string, ProviderRecord> }>(
      files[CONTROL.providers] as Uint8Array,
    );
    this.#binding = { action_id, action_sha256: sha256Hex(this.#plan), policy_version, evidence_profile };
    this.provider = providers[state_binding.provider_profile] as ProviderRecord;
  }

  route(routes: Routes): Awaitable<Route> {
    return routes(this.provider, this.action.state_binding.provider_profile);
  }

  /** With no effect, it asks for the state before. */
  async observe(
    route: Route,
    effect?: { id: string; receipt: string },
  ): Promise<{ asked: ObservationRequest; reply: Reply }> {
    const asked: ObservationRequest = {
      ...this.#binding,
      resource_id: this.action.state_binding.resource_id,
      phase: effect ? 'post' : 'pre',
      effect_id: effect?.id ?? null,
      execution_receipt_sha256: effect?.receipt ?? null,
    };
    const headers = { 'content-type': 'application/aidefend-observation-request+json' };
    const message = { body: canonicalBytes(asked), headers };
    return { asked, reply: await this.#exchange((signal) => route.observe(message, signal)) };
  }

  execute(route: Route, asked: { gate_decision_sha256: string; pre_observation_sha256: string }): Promise<Reply> {
    const { action_id, state_binding } = this.action;
    const headers = {
      'content-type': 'application/aidefend-action-plan+json',
      'if-match': `"${state_binding.expected_pre_version}"`,
      'idempotency-key': action_id,
      'aidefend-gate-decision-sha256': asked.gate_decision_sha256,
      'aidefend-pre-observation-sha256': asked.pre_observation_sha256,
      'aidefend-expected-state-sha256': state_binding.expected_pre_state_sha256,
    };
    const message = { body: Buffer.from(this.#plan), headers };
    return this.#exchange((signal) => route.execute(message, signal, this.#binding.policy_version));
  }

  /** Throws unless the reply is the signed artifact that `question` expects. */
  async accept(reply: Reply, question: Omit<Question, 'requestId'>): Promise<Judgement & { digest: string }> {
    const { status, body = new Uint8Array(), signature = '' } = reply;
    if (refusesPrecondition(reply)) throw new Stop('FAIL', 'provider_atomic_precondition_rejected');
    if (!(status >= 200 && status < 300))
      throw new Stop('ERROR', 'provider_response_error', `the provider answered ${status}`);
    if (!SIGNATURE_HEADER.test(signature)) throw new Stop('FAIL', 'provider_signature_missing_or_invalid');
    const bundle = legacyBundle(Buffer.from(signature, 'base64').toString('base64'));
    const judgement = await this.check(pack({ reply: body, 'reply.sig': bundle }, this.#packed), {
      ...question,
      requestId: this.requestId,
    });
    return { ...requirePass(judgement), digest: sha256Hex(body) };
  }

  /** The limit covers the whole exchange, and holds even if the route ignores the signal. */
  async #exchange(send: (signal: AbortSignal) => Promise<Reply>): Promise<Reply> {
    const controller = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        reject(new Error(`the provider did not answer within ${this.timeoutMs} ms`));
        controller.abort();
      }, this.timeoutMs);
    });
    try {
      const reply = await Promise.race([send(controller.signal), late]);
      const body = Buffer.from(reply.body ?? []).toString('base64');
      this.replies.push({ status: reply.status, body, signature: reply.signature ?? null });
      return reply;
    } finally {
      clearTimeout(timer);
    }
  }
}
