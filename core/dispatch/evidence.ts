// The artifacts of a request, judged against the policy and the decision. The issuer runs this before there is a decision.
import { Span, Writer } from '../bytes';
import { Json } from '../json/value';
import { digestHex } from '../sha256';
import { Bundle, inRequest } from './bundle';
import { holderOf } from './cosign';
import { Document } from './files';
import { profileOf, requiredEvidence } from './profile';
import { hasShape, Shape } from './shapes';
import { readTime, SECOND, timeAt } from './time';
import {
  ABSENT,
  agree,
  at,
  digestList,
  digestOfValue,
  everyText,
  holds,
  isDigest,
  isDistinct,
  isDistinctList,
  isToken,
  lists,
  same,
  says,
  spells,
  textAt,
  wholeAt,
} from './values';
import { insist, need, needPresent, report, reportCount, reportJson, stopped } from './verdict';

const MAX_ARTIFACTS: i32 = 256;

@final
export class Evidence {
  /** The claims of the identity context, and the subject of the execution context. */
  identity: Json = ABSENT;
  context: Json = ABSENT;
  private profile: Json = ABSENT;
  private validator: Json = ABSENT;
  private preview: Json = ABSENT;
  private previewDigest: Span | null = null;
  private readonly artifacts: Document[] = [];
  private readonly issuing: bool;

  constructor(private readonly bundle: Bundle) {
    this.issuing = bundle.decision === ABSENT;
  }

  check(): void {
    const bundle = this.bundle;
    const artifacts = this.artifacts;
    const population = this.load();
    for (let i = 0; i < artifacts.length; i++) {
      need(bundle.isBound(claimsOf(unchecked(artifacts[i]))), 'authorization_artifact_binding_mismatch');
    }
    this.profile = profileOf(bundle.policy, bundle.action);
    this.sortOut();
    this.checkRequester();
    this.checkApprovals();
    this.checkPreview();
    for (let i = 0; i < artifacts.length; i++) {
      const artifact = unchecked(artifacts[i]);
      if (!says(artifact.json, 'artifact_type', 'control_evidence')) continue;
      need(
        says(claimsOf(artifact), 'result', 'PASS') && hasPopulation(claimsOf(artifact), 0),
        'control_evidence_invalid',
      );
    }
    this.checkTimes();
    reportJson('evidence_sha256s', population);
    report('artifact_population_sha256', digestOfValue(population));
    reportCount('artifact_population_count', artifacts.length);
  }

  /** Gives the sorted list of their digests. */
  private load(): Span {
    const bundle = this.bundle;
    const decision = bundle.decision;
    const folder = inRequest(bundle.requestId, '/artifacts/');
    const paths: Span[] = [];
    let areRegular = true;
    for (let file = bundle.files.index.first; file !== null; file = file!.next) {
      if (!isArtifactPath(file.key, folder)) continue;
      paths.push(file.key);
      if (at(file, 'irregular') !== ABSENT) areRegular = false;
    }
    needPresent(paths.length > 0, 'evidence_population_missing');
    need(paths.length <= MAX_ARTIFACTS && areRegular, 'evidence_population_or_path_invalid');
    const digests: Span[] = [];
    for (let i = 0; i < paths.length && !stopped(); i++) {
      const artifact = bundle.registry.envelope(unchecked(paths[i]), 0);
      this.artifacts.push(artifact);
      digests.push(artifact.digest);
    }
    need(isDistinct(digests) && this.isDecided('evidence_sha256s', digests), 'gate_evidence_population_mismatch');
    const population = digestList(digests);
    if (this.issuing) return population;
    need(
      holds(decision, 'evidence_population_sha256', digestOfValue(population)),
      'gate_evidence_population_digest_mismatch',
    );
    insist(wholeAt(decision, 'evidence_population_count') === paths.length, 'gate_evidence_population_count_mismatch');
    return population;
  }

  private isDecided(name: string, digests: Span[]): bool {
    return this.issuing || at(this.bundle.decision, name).raw.equals(digestList(digests));
  }

  /** Requires exactly the evidence that the profile lists, and finds the pieces that have checks of their own. */
  private sortOut(): void {
    const required = requiredEvidence(this.profile, this.bundle.action);
    const types: Span[] = [];
    let areRequired = true;
    for (let i = 0; i < this.artifacts.length; i++) {
      const artifact = unchecked(this.artifacts[i]);
      const claims = claimsOf(artifact);
      let type = textAt(artifact.json, 'artifact_type');
      if (spells(type, 'approval')) continue;
      if (spells(type, 'identity_context')) this.identity = claims;
      if (spells(type, 'validator_decision')) this.validator = artifact.json;
      if (spells(type, 'control_evidence')) {
        const kind = textAt(claims, 'evidence_kind');
        need(isToken(kind), 'evidence_kind_invalid');
        type = new Writer().bytes(type).byte(0x3a).bytes(kind).span();
        if (spells(kind, 'execution_context')) this.context = at(claims, 'subject');
        if (spells(kind, 'effect_preview')) {
          this.preview = artifact.json;
          this.previewDigest = artifact.digest;
        }
      }
      types.push(type);
      if (!lists(required, type)) areRequired = false;
    }
    needPresent(areRequired && types.length === required.size && isDistinct(types), 'evidence_population_not_exact');
    const approvalCount = this.artifacts.length - types.length;
    needPresent(wholeAt(this.profile, 'required_approval_count') === approvalCount, 'approval_count_not_exact');
    needPresent(this.identity !== ABSENT && this.validator !== ABSENT, 'identity_or_validator_evidence_not_exact');
  }

  private checkRequester(): void {
    const action = this.bundle.action;
    const registry = this.bundle.registry;
    const identity = this.identity;
    const chain = at(identity, 'delegation_chain');
    const isBound = agree(identity, action, 'subject_id') && agree(identity, action, 'workload_id');
    need(isBound && isDistinctList(chain) && everyText(chain, isToken), 'identity_context_binding_mismatch');
    registry.identity(at(action, 'subject_id'));
    registry.identity(at(action, 'workload_id'));
    for (let link = chain.first; link !== null && !stopped(); link = link!.next) registry.identity(link);
    const validation = at(this.validator, 'claims');
    need(says(validation, 'decision', 'allow') && hasPopulation(validation, 1), 'validator_evidence_invalid');
    this.insistIndependent(this.validator);
  }

  private insistIndependent(envelope: Json): void {
    const identity = this.identity;
    const issuer = textAt(envelope, 'issuer_id');
    const isRequester = holds(identity, 'subject_id', issuer) || holds(identity, 'workload_id', issuer);
    insist(!isRequester && !lists(at(identity, 'delegation_chain'), issuer), 'requester_approves_or_validates');
  }

  private checkApprovals(): void {
    const profile = this.profile;
    const approvers: Span[] = [];
    const roles: Span[] = [];
    const nonces: Span[] = [];
    const holders: Span[] = [];
    let areRequired = true;
    for (let i = 0; i < this.artifacts.length; i++) {
      const approval = unchecked(this.artifacts[i]);
      if (!isApproval(approval)) continue;
      const claims = claimsOf(approval);
      const role = textAt(claims, 'role');
      const isAssured = same(claims, 'assurance', profile, 'required_assurance');
      need(says(claims, 'decision', 'approved') && isAssured, 'approval_decision_or_assurance_invalid');
      const granted = at(this.bundle.registry.identity(at(claims, 'approver_id')), 'roles');
      // The specification skips this for a null role, which then fails below.
      need(holds(claims, 'role', null) || lists(granted, role), 'approver_role_not_granted');
      if (!lists(at(profile, 'required_distinct_roles'), role)) areRequired = false;
      approvers.push(textAt(claims, 'approver_id'));
      roles.push(role);
      nonces.push(digestHex(textAt(approval.json, 'nonce')));
      holders.push(holderOf(approval.key));
      insist(same(approval.json, 'issuer_id', claims, 'approver_id'), 'approval_not_issued_by_approver');
      this.insistIndependent(approval.json);
    }
    const areDistinct = isDistinct(approvers) && isDistinct(roles) && isDistinct(nonces);
    need(
      areDistinct && areRequired && this.isDecided('approval_nonce_hashes', nonces),
      'approval_identity_role_or_nonce_mismatch',
    );
    insist(isDistinct(holders), 'approvers_share_key');
    reportJson('approval_nonce_hashes', digestList(nonces));
  }

  private checkPreview(): void {
    const decision = this.bundle.decision;
    const digest = this.previewDigest;
    const claims = at(this.preview, 'claims');
    const subject = at(claims, 'subject');
    const summary: Span | null = digest === null ? null : textAt(subject, 'summary_sha256');
    let mismatch = 'effect_preview_binding_mismatch';
    if (!this.issuing) {
      const name = 'effect_summary_sha256';
      const hasSummary = digest === null ? holds(decision, name, null) : isDigest(textAt(decision, name));
      need(holds(decision, 'effect_preview_sha256', digest) && hasSummary, mismatch);
    }
    if (digest !== null) {
      need(
        (this.issuing || holds(decision, 'effect_summary_sha256', summary)) &&
          holds(subject, 'state_generation_sha256', digestOfValue(this.bundle.state.raw)),
        'effect_preview_stale_or_summary_mismatch',
      );
      insist(isPreview(subject, claims), 'effect_preview_invalid');
      mismatch = 'approval_not_bound_to_effect_preview';
    }
    for (let i = 0; i < this.artifacts.length; i++) {
      const approval = unchecked(this.artifacts[i]);
      if (!isApproval(approval)) continue;
      const seen = claimsOf(approval);
      need(holds(seen, 'effect_preview_sha256', digest) && holds(seen, 'summary_sha256', summary), mismatch);
      if (digest === null) continue;
      insist(
        timeAt(approval.json, 'issued_at') > timeAt(this.preview, 'issued_at'),
        'approval_predates_effect_preview',
      );
    }
    report('effect_preview_sha256', digest);
    report('effect_summary_sha256', summary);
  }

  /** Also reports how much longer the decision may last, and how long the last artifact does. */
  private checkTimes(): void {
    const bundle = this.bundle;
    const now = bundle.now;
    const longest = wholeAt(this.profile, 'maximum_receipt_seconds') * SECOND;
    const decided = this.issuing ? now : timeAt(bundle.decision, 'issued_at');
    let firstExpiry = now + longest;
    let lastExpiry = now;
    for (let i = 0; i < this.artifacts.length; i++) {
      const envelope = unchecked(this.artifacts[i]).json;
      const expiry = timeAt(envelope, 'expires_at');
      insist(timeAt(envelope, 'issued_at') <= decided, 'gate_decision_predates_evidence');
      firstExpiry = min(firstExpiry, expiry);
      lastExpiry = max(lastExpiry, expiry);
    }
    insist(this.issuing || timeAt(bundle.decision, 'expires_at') - decided <= longest, 'gate_decision_outlives_policy');
    insist(
      wholeAt(bundle.state, 'maximum_observation_age_seconds') * SECOND <= longest,
      'observation_age_exceeds_policy',
    );
    insist(readTime(textAt(bundle.action, 'requested_at')) <= decided, 'action_requested_in_future');
    insist(timeAt(bundle.providers, 'issued_at') <= decided, 'provider_registry_newer_than_decision');
    reportCount('lifetime', (this.issuing ? firstExpiry : timeAt(bundle.decision, 'expires_at')) - now);
    reportCount('evidence_lifetime', lastExpiry - now);
  }
}

export function hasPopulation(claims: Json, least: i64): bool {
  return (
    isDigest(textAt(claims, 'observed_population_sha256')) && wholeAt(claims, 'observed_population_count') >= least
  );
}

function claimsOf(artifact: Document): Json {
  return at(artifact.json, 'claims');
}

function isApproval(artifact: Document): bool {
  return says(artifact.json, 'artifact_type', 'approval');
}

function isArtifactPath(path: Span, folder: Span): bool {
  return (
    path.length >= folder.length + 5 &&
    path.slice(0, folder.length).equals(folder) &&
    path.indexOf(0x2f, folder.length) < 0 &&
    path.slice(path.length - 5, path.length).is('.json')
  );
}

function isPreview(subject: Json, claims: Json): bool {
  const mode = textAt(subject, 'preview_mode');
  const reversibility = textAt(subject, 'reversibility');
  return (
    hasShape(subject, Shape.PREVIEW) &&
    (spells(mode, 'dry_run') || spells(mode, 'plan_diff')) &&
    (spells(reversibility, 'reversible') ||
      spells(reversibility, 'compensable') ||
      spells(reversibility, 'irreversible')) &&
    same(subject, 'resolved_target_count', claims, 'observed_population_count')
  );
}
