// Turns two plain functions into a conforming observer and executor, for use in this process or behind a server.
import { sha256Hex } from '../digest.js';
import type { Awaitable, Clock } from '../ports.js';
import { digestOf, parseDocument } from './canonical.js';
import { envelopeBytes, type Party, populationOf } from './envelope.js';
import type { ActionPlan, ArtifactType, Binding, ObservationRequest } from './formats.js';
import type { Message, Reply, Route } from './route.js';
import { bareSignature } from './signing.js';
import { timeOn } from './time.js';

const REPLY_SECONDS = 300;
const DIGEST = /^[0-9a-f]{64}$/;
const BAD_REQUEST: Reply = { status: 400 };

export interface ResourceState {
  version: string;
  stateSha256: string;
}

export interface ObserverOptions {
  party: Party;
  /** Reads the resource afresh. It must change nothing. */
  observe(resourceId: string, request: ObservationRequest): Awaitable<ResourceState>;
  clock?: Clock | undefined;
}

export interface Effect {
  /** The provider's own name for what it did: letters, digits and "._:-". */
  effectId: string;
  /** False if the resource already was as the action wants it. */
  changed?: boolean;
  /** The provider's own receipt, of which the digest is signed. By default `effectId`. */
  receipt?: unknown;
  /** Reaches the caller only if the provider is local. */
  value?: unknown;
}

export interface ExecutorOptions {
  party: Party;
  /**
   * In one atomic step: compares the resource with `precondition`, and acts only if they match. Null says that they
   * did not, and that nothing happened. To throw says that nobody knows.
   */
  execute(action: ActionPlan, precondition: ResourceState): Awaitable<Effect | null>;
  clock?: Clock | undefined;
}

function parsed<Value>(body: Uint8Array): Partial<Value> {
  try {
    return parseDocument<Partial<Value> | null>(body) ?? {};
  } catch {
    return {};
  }
}

async function signedReply(
  options: { party: Party; clock?: Clock | undefined },
  type: ArtifactType,
  claims: Binding,
): Promise<Reply> {
  const body = envelopeBytes(options.party, type, claims, options.clock ?? Date, REPLY_SECONDS);
  return { status: 200, body, signature: await bareSignature(options.party.signer, body) };
}

export async function answerObservation(options: ObserverOptions, { body }: Message): Promise<Reply> {
  const request = parsed<ObservationRequest>(body) as ObservationRequest;
  const { action_id, action_sha256, policy_version, evidence_profile, resource_id, phase } = request;
  const asked = { action_id, action_sha256, policy_version, evidence_profile, resource_id, phase };
  if (!Object.values(asked).every((value) => typeof value === 'string')) return BAD_REQUEST;
  // The state is at least as new as this time.
  const observed_at = timeOn(options.clock ?? Date);
  const { version, stateSha256 } = await options.observe(resource_id, request);
  const claims = {
    ...asked,
    effect_id: request.effect_id ?? null,
    execution_receipt_sha256: request.execution_receipt_sha256 ?? null,
    version,
    state_sha256: stateSha256,
    observed_at,
    ...populationOf(digestOf([resource_id]), 1),
  };
  return signedReply(options, 'state_observation', claims);
}

export async function answerExecution(
  options: ExecutorOptions,
  { body, headers }: Message,
  policyVersion: string,
): Promise<Reply> {
  const action = parsed<ActionPlan>(body) as ActionPlan;
  const { expected_pre_version: version, expected_pre_state_sha256: stateSha256 } = action.state_binding ?? {};
  const sent = {
    gate_decision_sha256: String(headers['aidefend-gate-decision-sha256']),
    pre_observation_sha256: String(headers['aidefend-pre-observation-sha256']),
  };
  const isWhole =
    action.schema_version === 'aidefend.h018.action_plan.v2' &&
    [action.action_id, action.evidence_profile, version, stateSha256].every((value) => typeof value === 'string') &&
    headers['if-match'] === `"${version}"` &&
    headers['aidefend-expected-state-sha256'] === stateSha256 &&
    headers['idempotency-key'] === action.action_id &&
    Object.values(sent).every((digest) => DIGEST.test(digest));
  if (!isWhole) return BAD_REQUEST;
  const { action_id, evidence_profile } = action;
  const binding = { action_id, action_sha256: sha256Hex(body), policy_version: policyVersion, evidence_profile };

  const effect = await options.execute(action, { version, stateSha256 });
  if (effect === null) return { status: 412 };
  const claims = {
    ...binding,
    ...sent,
    precondition_version: version,
    precondition_result: 'matched',
    effect_status: effect.changed === false ? 'no_change' : 'applied',
    effect_id: effect.effectId,
    provider_receipt_sha256: digestOf(effect.receipt ?? effect.effectId),
  };
  return { ...(await signedReply(options, 'execution_receipt', claims)), value: effect.value };
}

/** A provider in this process. Its replies are signed and checked like any other's. */
export function localRoute(observer: ObserverOptions, executor: ExecutorOptions): Route {
  return {
    observe: (message) => answerObservation(observer, message),
    execute: (message, _, policyVersion) => answerExecution(executor, message, policyVersion),
  };
}
