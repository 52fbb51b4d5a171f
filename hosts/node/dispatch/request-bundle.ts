// Builds the files of one request: the action plan, and each signed artifact about it.
import type { Files } from '../../portable/dispatch/judge.js';
import { ForewritError } from '../../portable/errors.js';
import { sha256Hex } from '../digest.js';
import type { Clock } from '../ports.js';
import { canonicalBytes, digestOf, parseDocument } from './canonical.js';
import { DEFAULT_ASSURANCE, EVIDENCE_PROFILE } from './control.js';
import { envelopeBytes, type Party, populationOf } from './envelope.js';
import {
  type ActionPlan,
  type ArtifactType,
  type Binding,
  REQUEST_ID,
  requestPaths,
  type SignedContext,
} from './formats.js';
import { signedFiles } from './signing.js';
import { timeOn } from './time.js';

export interface BundleOptions {
  requestId: string;
  policyVersion: string;
  /** How long each artifact lasts from its signing. By default 3,600. */
  lifetimeSeconds?: number;
  clock?: Clock;
}

export type PlanSpec = Omit<ActionPlan, 'schema_version' | 'requested_at' | 'evidence_profile'> & Partial<ActionPlan>;

export interface PreviewSpec {
  /** What approvers are shown. Only its digest is in the bundle. */
  summary: unknown;
  reversibility: 'reversible' | 'compensable' | 'irreversible';
  mode?: 'dry_run' | 'plan_diff';
  /** By default the one resource of the state binding. */
  targets?: string[];
}

export class RequestBundle {
  readonly action: ActionPlan;
  readonly binding: Binding;
  readonly #paths: ReturnType<typeof requestPaths>;
  readonly #clock: Clock;

  /** Takes up a request that was begun elsewhere, as an approver does. Each `add…` also gives the files that it added. */
  constructor(
    readonly files: Files,
    private readonly options: BundleOptions,
  ) {
    this.#paths = requestPaths(options.requestId);
    this.#clock = options.clock ?? Date;
    const plan = files[this.#paths.action] as Uint8Array | undefined;
    if (!REQUEST_ID.test(options.requestId) || !plan) {
      throw new ForewritError(
        'REQUEST-INVALID',
        'a request needs an action plan, and an ID of letters, digits and "._-"',
      );
    }
    this.action = parseDocument(plan);
    const { action_id, evidence_profile } = this.action;
    this.binding = {
      action_id,
      action_sha256: sha256Hex(plan),
      policy_version: options.policyVersion,
      evidence_profile,
    };
  }

  static begin(plan: PlanSpec, options: BundleOptions): RequestBundle {
    const bytes = canonicalBytes({
      schema_version: 'aidefend.h018.action_plan.v2',
      evidence_profile: EVIDENCE_PROFILE,
      requested_at: timeOn(options.clock ?? Date),
      ...plan,
    });
    return new RequestBundle({ [requestPaths(options.requestId).action]: bytes }, options);
  }

  get requestId(): string {
    return this.options.requestId;
  }

  addIdentity(party: Party, delegationChain: string[] = []): Promise<Files> {
    const { subject_id, workload_id } = this.action;
    return this.#add('identity', party, 'identity_context', {
      subject_id,
      workload_id,
      delegation_chain: delegationChain,
    });
  }

  /** `observed` is what the validator looked at. */
  addValidation(party: Party, observed: unknown[] = [this.binding.action_sha256]): Promise<Files> {
    const population = populationOf(digestOf(observed), observed.length);
    return this.#add('validation', party, 'validator_decision', { decision: 'allow', ...population });
  }

  addEvidence(party: Party, kind: string, subject: object, observed: unknown[] = [subject]): Promise<Files> {
    const claims = {
      evidence_kind: kind,
      result: 'PASS',
      subject,
      ...populationOf(digestOf(observed), observed.length),
    };
    return this.#add(`evidence-${kind}`, party, 'control_evidence', claims);
  }

  /** Takes the signed part of `context`, which may be a whole live one. */
  addContext(party: Party, context: SignedContext, notBefore?: Date): Promise<Files> {
    return this.addEvidence(party, 'execution_context', {
      not_before: notBefore?.toISOString() ?? this.action.requested_at,
      tenant_id: context.tenant_id,
      token_revision: context.token_revision,
      delegation_revision: context.delegation_revision,
      policy_revision: context.policy_revision,
      plan_sha256: context.plan_sha256,
      plan_step: context.plan_step,
      task_attempt: context.task_attempt,
      worker_generation: context.worker_generation,
      effective_scope: context.effective_scope,
      provider_route: context.provider_route,
    });
  }

  addPreview(party: Party, preview: PreviewSpec): Promise<Files> {
    const { summary, reversibility, mode = 'plan_diff', targets = [this.action.state_binding.resource_id] } = preview;
    const subject = {
      preview_mode: mode,
      resolved_target_count: targets.length,
      resolved_targets_sha256: digestOf(targets),
      reversibility,
      state_generation_sha256: digestOf(this.action.state_binding),
      summary_sha256: digestOf(summary),
    };
    return this.addEvidence(party, 'effect_preview', subject, targets);
  }

  /** `summary` is what this approver was shown. If it is not what the preview names, the issuer refuses the approval. */
  addApproval(party: Party, approval: { role: string; summary?: unknown; assurance?: string }): Promise<Files> {
    const preview = this.#preview();
    if (preview && approval.summary === undefined) {
      throw new ForewritError('REQUEST-INVALID', 'this request has a preview. Give the summary that the approver saw');
    }
    return this.#add(`approval-${party.id}`, party, 'approval', {
      approver_id: party.id,
      role: approval.role,
      assurance: approval.assurance ?? DEFAULT_ASSURANCE,
      decision: 'approved',
      effect_preview_sha256: preview ? sha256Hex(preview) : null,
      summary_sha256: preview ? digestOf(approval.summary) : null,
    });
  }

  #preview(): Uint8Array | undefined {
    return Object.entries(this.files as Record<string, Uint8Array>).find(
      ([path, file]) =>
        path.startsWith(this.#paths.artifacts) &&
        path.endsWith('.json') &&
        parseDocument<{ claims?: { evidence_kind?: string } }>(file).claims?.evidence_kind === 'effect_preview',
    )?.[1];
  }

  async #add(name: string, party: Party, type: ArtifactType, claims: object): Promise<Files> {
    const bytes = envelopeBytes(
      party,
      type,
      { ...this.binding, ...claims },
      this.#clock,
      this.options.lifetimeSeconds ?? 3600,
    );
    const added = await signedFiles(`${this.#paths.artifacts}${encodeURIComponent(name)}.json`, party.signer, bytes);
    Object.assign(this.files, added);
    return added;
  }
}
