// The documents of AID-H-018.003 and AID-H-018.006, with the specification's own field names, and where each is kept.
import type { GateOutcome } from '../../portable/dispatch/judge.js';

export const REQUEST_ID = /^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$/;

export const CONTROL = {
  root: 'control/trust-root.pub',
  policy: 'control/gate-policy.json',
  registry: 'control/identity-key-registry.json',
  providers: 'control/provider-registry.json',
  gateKey: 'control/keys/h018-gate.pub',
  replayKey: 'control/keys/h018-replay.pub',
  executionKey: 'control/keys/h018-execution.pub',
} as const;

export function requestPaths(requestId: string) {
  const folder = `inbox/${requestId}/`;
  return {
    folder,
    action: `${folder}action-plan.json`,
    artifacts: `${folder}artifacts/`,
    decision: `${folder}authorization/gate-decision.json`,
    replay: `${folder}authorization/gate-replay.json`,
  };
}

export type ArtifactType =
  | 'identity_context'
  | 'validator_decision'
  | 'approval'
  | 'control_evidence'
  | 'state_observation'
  | 'execution_receipt';

export interface StateBinding {
  provider_profile: string;
  resource_id: string;
  expected_pre_version: string;
  expected_pre_state_sha256: string;
  expected_post_version: string;
  expected_post_state_sha256: string;
  maximum_observation_age_seconds: number;
}

export interface ActionPlan {
  schema_version: 'aidefend.h018.action_plan.v2';
  action_id: string;
  action_profile: string;
  evidence_profile: string;
  subject_id: string;
  workload_id: string;
  session_id: string;
  task_id: string;
  tool: string;
  target: string;
  parameters: Record<string, unknown>;
  state_binding: StateBinding;
  requested_at: string;
}

/** The claims that tie an artifact to one action under one policy. */
export interface Binding {
  action_id: string;
  action_sha256: string;
  policy_version: string;
  evidence_profile: string;
}

export interface ObservationRequest extends Binding {
  resource_id: string;
  phase: 'pre' | 'post';
  effect_id: string | null;
  execution_receipt_sha256: string | null;
}

export interface ProviderRecord {
  applicability: 'required' | 'not_applicable';
  observer_url: string;
  executor_url: string;
  ca_file: string;
  client_cert_file: string;
  client_key_file: string;
  observer_issuer_id: string;
  executor_issuer_id: string;
  observer_key_id: string;
  executor_key_id: string;
  supports_atomic_precondition: boolean;
}

/** The `subject` of an `execution_context` artifact, without its `not_before`. */
export interface SignedContext {
  tenant_id: string;
  token_revision: string;
  delegation_revision: string;
  policy_revision: string;
  plan_sha256: string;
  plan_step: string;
  task_attempt: number;
  worker_generation: number;
  effective_scope: string[];
  provider_route: string;
}

/** The same as it is now, with what the action plan and the identity context say of the run. */
export interface LiveContext
  extends SignedContext,
    Pick<ActionPlan, 'subject_id' | 'workload_id' | 'session_id' | 'task_id' | 'tool' | 'target'> {
  delegation_chain: string[];
}

export const ESTABLISHED = [
  'action_id',
  'action_sha256',
  'policy_version',
  'policy_sha256',
  'registry_sha256',
  'provider_registry_sha256',
  'gate_decision_sha256',
  'gate_replay_sha256',
  'artifact_population_sha256',
  'pre_observation_sha256',
  'execution_receipt_sha256',
  'post_readback_sha256',
  'gate_nonce_sha256',
  'gate_consumed_at',
] as const;

export interface ExecutionDecision extends Record<(typeof ESTABLISHED)[number], string | null> {
  schema_version: 'aidefend.h018.execution_decision.v2';
  control: 'AID-H-018.006';
  execution_decision_id: string;
  /** Null if what was given is not a request ID. */
  request_id: string | null;
  outcome: GateOutcome;
  reason_code: string;
  artifact_population_count: number;
  issued_at: string;
}
