// One call of an operation that has an approval profile, under one release: its plan, its context and its route.
import { Reason } from '../../../core/codes.js';
import type { Authority } from '../../portable/authority.js';
import type { ApprovalProfile, Service } from '../../portable/payloads.js';
import { sha256Hex } from '../digest.js';
import { DEFAULT_TIMEOUT_MS } from '../dispatch/attempt.js';
import { digestOf } from '../dispatch/canonical.js';
import type { Party } from '../dispatch/envelope.js';
import type { LiveContext } from '../dispatch/formats.js';
import type { ResourceState } from '../dispatch/provider.js';
import { RequestBundle } from '../dispatch/request-bundle.js';
import { Stop } from '../dispatch/stop.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { Deadline } from '../evidence/deadline.js';
import type { Call } from '../gate/call.js';
import type { Clock } from '../ports.js';
import { nodeTimers } from '../timers.js';
import { asTexts } from './control.js';
import type { Fittings, StageOptions } from './fittings.js';
import { IDENTIFIER, identifierOf, POLICY_VERSION, partyId, UNLISTED_SUBJECT } from './names.js';
import { PAPERS_FORMAT, type Papers, parametersOf, type Terms } from './papers.js';
import type { ActionContext, Plan, Provider, Run } from './provider.js';
import { canFill, enrolled, howToEnrol, keeping, type Seat, seatsOf } from './seats.js';

const OBSERVATION_SECONDS = 60;
const MAX_SUMMARY_LENGTH = 65_536;
const REVERSIBILITY = ['reversible', 'compensable', 'irreversible'];

export interface Setting {
  coordinator: Coordinator;
  fittings: Fittings;
  options: StageOptions;
  clock: Clock;
}

export class Action {
  readonly authority: Authority;
  readonly context: ActionContext;
  readonly profile: ApprovalProfile;
  readonly provider: Provider;
  readonly #profileName: string;
  readonly #deadline: Deadline;

  constructor(
    private readonly setting: Setting,
    readonly call: Call,
    provider: Provider | undefined,
  ) {
    const {
      waiting: requestId,
      operation,
      agent,
      subject,
      tenant,
      session,
    } = call.request as Required<Call['request']>;
    this.authority = setting.coordinator.authority;
    this.context = { requestId, operation, agent, subject, tenant, session, signal: call.signal };
    this.#profileName = this.authority.operations.get(operation)?.approval ?? '';
    this.#deadline = new Deadline(nodeTimers, setting.options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const profile = this.authority.release.policy.body.payload.approvals?.profiles[this.#profileName];
    if (!profile) throw new Stop('FAIL', Reason.PERMIT_LAPSED, 'the policy changed during the call');
    if (!provider || !(profile.remote || (provider.observe && provider.execute))) {
      const needed = profile.remote ? '{ plan }' : '{ plan, observe, execute }';
      throw new Stop(
        'FAIL',
        Reason.HANDLER_MISSING,
        `give openGate a provider: handlers: { ${JSON.stringify(operation)}: ${needed} }`,
      );
    }
    this.profile = profile;
    this.provider = provider;
  }

  party = (service: Service): Party => this.setting.fittings.party(this.authority, service);

  /** Asks the application, every time. */
  async run(): Promise<Required<Run>> {
    const given = await this.#deadline.within('execution context', this.setting.options.context?.({ ...this.context }));
    const { token, delegation, plan, step, delegates = [] } = given ?? {};
    const run = { token, delegation, plan, step };
    const missing = Object.entries(run).flatMap(([name, value]) => (isText(value) ? [] : [name]));
    if (!Array.isArray(delegates) || !delegates.every(isText)) missing.push('delegates');
    if (missing.length === 0) return { ...(run as Run), delegates: [...delegates] };
    const advice = 'Give openGate approvals: { context: (call) => ({ token, delegation, plan, step }) }, each as text';
    throw new Stop(
      'FAIL',
      'execution_context_value_missing',
      `the execution context has no ${missing.join(', ')}. ${advice}`,
    );
  }

  /** The application's part of the context, with what the gate knows at this moment. */
  contextOf(run: Required<Run>, task_id: string, target: string): LiveContext {
    const { operation, agent, subject, tenant, session } = this.context;
    const { authority, stream } = this.setting.coordinator.snapshot.state;
    const approvers = enrolled(this.authority.liveGrants);
    const holders = seatsOf(this.profile).flatMap((seat) => seat.approvers);
    const isListed = (name: string): boolean => name === agent || (holders.includes(name) && approvers.has(name));
    return {
      subject_id: subject !== undefined && isListed(subject) ? partyId(subject) : UNLISTED_SUBJECT,
      workload_id: partyId(agent),
      // The registry cannot list every delegate either, so the revision commits to them all.
      delegation_chain: [...new Set(run.delegates.filter(isListed).map(partyId))],
      delegation_revision: JSON.stringify([run.delegation, ...run.delegates]),
      session_id: identifierOf(session ?? ''),
      task_id,
      tool: identifierOf(operation),
      target,
      tenant_id: tenant ?? '',
      token_revision: run.token,
      policy_revision: authority,
      plan_sha256: sha256Hex(run.plan),
      plan_step: run.step,
      // Its gate decision uses a request up, so a retry is another request.
      task_attempt: 1,
      worker_generation: stream.worker,
      effective_scope: [operation],
      provider_route: `${stream.id} ${this.profile.remote?.executor.url ?? 'local'}`,
    };
  }

  /** Plans the action, and signs all the evidence that comes before the approvals. */
  async draw(actionId: string): Promise<Papers> {
    const { clock, coordinator } = this.setting;
    const { authority, profile, call, party } = this;
    const { requestId, operation, agent, subject, tenant } = this.context;
    const run = await this.run();
    const seats = this.#seats([agent, subject, ...run.delegates]);
    const plan = await this.#plan();
    const { summary = '', reversibility = 'irreversible', resource, before, after } = plan;
    const { taints, rules } = authority.explain({ ...coordinator.moment(), mode: 'normal' }, call);
    const { purpose } = call.request;
    const now = clock.now();
    const times = { created: new Date(now).toISOString(), expires: new Date(now + profile.lifetime).toISOString() };
    const optional = { ...(subject && { subject }), ...(tenant && { tenant }), ...(purpose && { purpose }) };
    const keys = [...enrolled(authority.liveGrants)].filter(([name]) =>
      seats.some((seat) => seat.approvers.includes(name)),
    );
    const terms: Terms = {
      request: { requestId, operation, agent, ...optional, taints, rules, ...times },
      profile: this.#profileName,
      seats,
      keys: Object.fromEntries(keys),
      run,
      preview: profile.preview ? { summary, reversibility } : null,
      deployment: authority.summary.deployment,
      authorization: authority.summary.authorization,
      authority: authority.digest,
      epoch: coordinator.snapshot.state.time.epoch,
    };
    const context = this.contextOf(run, digestOf(terms), resource);
    const { subject_id, workload_id, session_id, task_id, tool, target } = context;
    const state_binding = {
      provider_profile: tool,
      resource_id: resource,
      expected_pre_version: before.version,
      expected_pre_state_sha256: before.stateSha256,
      expected_post_version: after.version,
      expected_post_state_sha256: after.stateSha256,
      maximum_observation_age_seconds: OBSERVATION_SECONDS,
    };
    const named = {
      action_id: actionId,
      action_profile: terms.profile,
      subject_id,
      workload_id,
      session_id,
      task_id,
      tool,
      target,
    };
    const bundle = RequestBundle.begin(
      { ...named, parameters: parametersOf(call.argsText), state_binding },
      { requestId, policyVersion: POLICY_VERSION, lifetimeSeconds: profile.lifetime / 1000, clock },
    );
    await this.signed(bundle.addIdentity(party('identity'), context.delegation_chain));
    await this.signed(bundle.addContext(party('identity'), context));
    await this.signed(bundle.addValidation(party('validator')));
    for (const kind of profile.evidence)
      await this.signed(bundle.addEvidence(party('preview'), kind, plan.evidence?.[kind] as object));
    if (profile.preview) await this.signed(bundle.addPreview(party('preview'), { summary, reversibility }));
    return { '@format': PAPERS_FORMAT, terms, files: asTexts(bundle.files), given: [] };
  }

  async signed(signing: Promise<unknown>): Promise<void> {
    await this.#deadline.within('signer', signing);
  }

  #seats(requesters: (string | undefined)[]): Seat[] {
    const approvers = enrolled(this.authority.liveGrants);
    const all = seatsOf(this.profile);
    const seats = keeping(all, (name) => approvers.has(name) && !requesters.includes(name));
    if (canFill(seats)) return seats;
    const absent = all.flatMap((seat) => seat.approvers).find((name) => !approvers.has(name));
    const advice =
      absent === undefined
        ? "A call's agent, subject and delegates may not approve it. Name more approvers in forewrit.yaml"
        : howToEnrol(absent, this.authority.grants);
    throw new Stop(
      'FAIL',
      Reason.APPROVERS_MISSING,
      `too few people could approve under ${this.#profileName}. ${advice}`,
    );
  }

  async #plan(): Promise<Plan> {
    try {
      // Its own copy, so that nothing that it does to the arguments reaches `execute`.
      const planning = this.provider.plan(JSON.parse(this.call.argsText) as never, { ...this.context });
      const plan = await this.#deadline.within('plan', planning);
      const lacking = lackOf(plan, this.profile);
      if (lacking) throw new Error(`it must give ${lacking}`);
      // This refuses a fraction.
      digestOf(plan.evidence ?? null);
      return plan;
    } catch (cause) {
      throw Object.assign(
        new Stop('FAIL', Reason.PLAN_FAILED, `the provider's plan failed: ${(cause as Error)?.message}`),
        { cause },
      );
    }
  }
}

const isText = (value: unknown): boolean => typeof value === 'string' && value !== '' && value.isWellFormed();

const isIdentifier = (value: unknown): boolean => typeof value === 'string' && IDENTIFIER.test(value);

const isState = (state: ResourceState | undefined): boolean =>
  isIdentifier(state?.version) && /^[0-9a-f]{64}$/.test(state?.stateSha256 ?? '');

function lackOf(plan: Plan | undefined, { preview, evidence }: ApprovalProfile): string | undefined {
  if (!plan || !isIdentifier(plan.resource)) return 'resource, as up to 256 letters, digits and ._:-';
  if (!isState(plan.before) || !isState(plan.after))
    return 'before and after, each as { version, stateSha256 }, with a version of letters, digits and ._:-';
  if (preview && !(isText(plan.summary) && String(plan.summary).length <= MAX_SUMMARY_LENGTH))
    return 'summary, as text of up to 65,536 characters';
  if (!REVERSIBILITY.includes(plan.reversibility ?? 'irreversible'))
    return `reversibility as one of ${REVERSIBILITY.join(', ')}`;
  const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);
  const kind = evidence.find((name) => !isObject(plan.evidence?.[name]));
  return kind && `evidence.${kind}, as an object`;
}
