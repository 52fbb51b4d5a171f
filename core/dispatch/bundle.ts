// What every check starts from: the action plan and the three control documents, and then the decision and its replay.
import { Span, Writer } from '../bytes';
import { Json, Kind } from '../json/value';
import { holderOf } from './cosign';
import { Document, Files } from './files';
import { Registry } from './registry';
import { hasShape, Shape } from './shapes';
import { timeAt } from './time';
import { ABSENT, agree, at, holds, isDigest, isToken, join, same, says, textAt, wholeAt } from './values';
import { insist, need, report } from './verdict';

const ROOT_KEY = 'control/trust-root.pub';
const ISSUING_CONTROL = 'AID-H-018.003';

@final
export class Bundle {
  action: Json = ABSENT;
  actionDigest: Span;
  state: Json = ABSENT;
  policy: Json = ABSENT;
  providers: Json = ABSENT;
  registry: Registry;
  /** Absent while it is being issued. */
  decision: Json = ABSENT;
  private policyDigest: Span;
  private registryDigest: Span;

  /** The control documents must be current at `since`, and whoever signs must be active at `now`. */
  constructor(
    readonly files: Files,
    readonly requestId: Span,
    readonly since: i64,
    readonly now: i64,
  ) {
    const action = files.unsigned(inRequest(requestId, '/action-plan.json'), Shape.ACTION);
    checkAction(action.json);
    report('action_id', textAt(action.json, 'action_id'));
    report('action_sha256', action.digest);

    const policy = files.signed(Span.of('control/gate-policy.json'), ROOT_KEY, Shape.POLICY);
    const registry = files.signed(Span.of('control/identity-key-registry.json'), ROOT_KEY, Shape.REGISTRY);
    const providers = files.signed(Span.of('control/provider-registry.json'), ROOT_KEY, Shape.PROVIDERS);
    need(
      says(policy.json, 'schema_version', 'aidefend.h018.gate_policy.v2') &&
        says(registry.json, 'schema_version', 'aidefend.h018.identity_key_registry.v2') &&
        says(providers.json, 'schema_version', 'aidefend.h018.provider_registry.v2'),
      'control_document_schema_unsupported',
    );
    need(
      isCurrent(policy.json, 'valid_from', since) &&
        isCurrent(registry.json, 'issued_at', since) &&
        isCurrent(providers.json, 'issued_at', since),
      'control_document_not_current',
    );
    report('policy_version', textAt(policy.json, 'policy_version'));
    report('policy_sha256', policy.digest);
    report('registry_sha256', registry.digest);
    report('provider_registry_sha256', providers.digest);

    this.action = action.json;
    this.actionDigest = action.digest;
    this.state = at(action.json, 'state_binding');
    this.policy = policy.json;
    this.policyDigest = policy.digest;
    this.registryDigest = registry.digest;
    this.providers = providers.json;
    this.registry = new Registry(files, registry.json, now);
  }

  /** Whether an artifact's claims are about this action under this policy. */
  isBound(claims: Json): bool {
    return this.namesAction(claims) && agree(claims, this.action, 'evidence_profile');
  }

  loadDecision(withReplay: bool): void {
    const folder = inRequest(this.requestId, '/authorization/gate-');
    const decision = this.files.signed(join(folder, 'decision.json'), 'control/keys/h018-gate.pub', Shape.DECISION);
    const replay = withReplay
      ? this.files.signed(join(folder, 'replay.json'), 'control/keys/h018-replay.pub', Shape.REPLAY)
      : null;
    const json = decision.json;
    report('gate_decision_sha256', decision.digest);
    if (replay !== null) report('gate_replay_sha256', replay.digest);
    need(
      says(json, 'schema_version', 'aidefend.h018.gate_decision.v3') &&
        says(json, 'control', ISSUING_CONTROL) &&
        says(json, 'outcome', 'PASS') &&
        holds(json, 'request_id', this.requestId) &&
        this.namesAction(json) &&
        holds(json, 'policy_sha256', this.policyDigest) &&
        holds(json, 'registry_sha256', this.registryDigest) &&
        isToken(textAt(json, 'gate_nonce')) &&
        isCurrent(json, 'issued_at', this.since),
      'gate_decision_stale_or_binding_invalid',
    );
    if (replay !== null) {
      need(isReplayOf(replay.json, decision, this.since), 'independent_gate_replay_invalid');
      insist(!holderOf(replay.key).equals(holderOf(decision.key)), 'gate_and_replay_share_key');
    }
    this.decision = json;
  }

  private namesAction(json: Json): bool {
    return (
      agree(json, this.action, 'action_id') &&
      holds(json, 'action_sha256', this.actionDigest) &&
      agree(json, this.policy, 'policy_version')
    );
  }
}

export function inRequest(requestId: Span, path: string): Span {
  return join(new Writer().ascii('inbox/').bytes(requestId).span(), path);
}

function isCurrent(json: Json, start: string, now: i64): bool {
  return timeAt(json, start) <= now && now < timeAt(json, 'expires_at');
}

function checkAction(action: Json): void {
  const state = at(action, 'state_binding');
  need(says(action, 'schema_version', 'aidefend.h018.action_plan.v2'), 'action_schema_version_unsupported');
  for (let member = action.first; member !== null; member = member!.next) {
    const isIdentifier =
      member !== state && member !== at(action, 'parameters') && member !== at(action, 'requested_at');
    need(!isIdentifier || isToken(member.text), 'action_identifier_invalid');
  }
  need(at(action, 'parameters').kind === Kind.Object, 'action_parameters_invalid');
  need(hasShape(state, Shape.STATE), 'state_binding_schema_invalid');
  need(
    isToken(textAt(state, 'provider_profile')) &&
      isToken(textAt(state, 'resource_id')) &&
      isToken(textAt(state, 'expected_pre_version')) &&
      isToken(textAt(state, 'expected_post_version')),
    'state_binding_identifier_invalid',
  );
  need(
    isDigest(textAt(state, 'expected_pre_state_sha256')) && isDigest(textAt(state, 'expected_post_state_sha256')),
    'state_binding_digest_invalid',
  );
  need(wholeAt(state, 'maximum_observation_age_seconds') >= 1, 'observation_freshness_policy_invalid');
}

function isReplayOf(replay: Json, decision: Document, now: i64): bool {
  const json = decision.json;
  return (
    says(replay, 'schema_version', 'aidefend.h018.gate_replay.v2') &&
    says(replay, 'control', ISSUING_CONTROL) &&
    says(replay, 'replay_outcome', 'PASS') &&
    holds(replay, 'decision_sha256', decision.digest) &&
    agree(replay, json, 'request_id') &&
    agree(replay, json, 'action_sha256') &&
    same(replay, 'artifact_population_sha256', json, 'evidence_population_sha256') &&
    same(replay, 'artifact_population_count', json, 'evidence_population_count') &&
    timeAt(json, 'issued_at') <= timeAt(replay, 'observed_at') &&
    timeAt(replay, 'observed_at') <= now
  );
}
