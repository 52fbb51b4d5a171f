// What a provider answers: observations before and after the action, and the receipt for its execution.
import { Span } from '../bytes';
import { Json } from '../json/value';
import { Bundle } from './bundle';
import { hasPopulation } from './evidence';
import { SECOND, timeAt } from './time';
import { agree, at, isDigest, isToken, same, says, textAt, wholeAt } from './values';
import { insist, need, report } from './verdict';

const CLOCK_SKEW: i64 = 5 * SECOND;

/** `asked` is what the observer was sent. A review takes any state, and reports what that state shows. */
export function checkObservation(bundle: Bundle, provider: Json, asked: Json, isReview: bool): void {
  const state = bundle.state;
  const claims = readReply(bundle, provider, 'state_observation', 'observer_issuer_id', 'observer_key_id');
  need(bundle.isBound(claims), 'observation_action_binding_mismatch');
  const observed = timeAt(claims, 'observed_at');
  const oldest = bundle.now - wholeAt(state, 'maximum_observation_age_seconds') * SECOND;
  need(observed <= bundle.now + CLOCK_SKEW && observed >= oldest - CLOCK_SKEW, 'observation_not_fresh');
  const isBefore = shows(claims, state, 'expected_pre_version', 'expected_pre_state_sha256');
  const isAfter = shows(claims, state, 'expected_post_version', 'expected_post_state_sha256');
  const isReadback = says(asked, 'phase', 'post');
  need(
    (isReview || (isReadback ? isAfter : isBefore)) &&
      agree(claims, state, 'resource_id') &&
      agree(claims, asked, 'phase') &&
      agree(claims, asked, 'effect_id') &&
      agree(claims, asked, 'execution_receipt_sha256') &&
      hasPopulation(claims, 1),
    'mutable_state_drift_or_population_invalid',
  );
  if (isReview || isReadback) insist(observed >= bundle.since - CLOCK_SKEW, 'readback_predates_dispatch');
  else need(timeAt(bundle.decision, 'expires_at') - bundle.now >= SECOND, 'gate_expired_before_dispatch');
  if (isReview) report('finding', Span.of(isBefore === isAfter ? 'inconclusive' : isAfter ? 'applied' : 'unchanged'));
}

/** `asked` has the digests that the executor was sent. */
export function checkReceipt(bundle: Bundle, provider: Json, asked: Json): void {
  const claims = readReply(bundle, provider, 'execution_receipt', 'executor_issuer_id', 'executor_key_id');
  need(
    bundle.isBound(claims) &&
      agree(claims, asked, 'gate_decision_sha256') &&
      agree(claims, asked, 'pre_observation_sha256') &&
      same(claims, 'precondition_version', bundle.state, 'expected_pre_version') &&
      says(claims, 'precondition_result', 'matched') &&
      (says(claims, 'effect_status', 'applied') || says(claims, 'effect_status', 'no_change')) &&
      isToken(textAt(claims, 'effect_id')) &&
      isDigest(textAt(claims, 'provider_receipt_sha256')),
    'signed_execution_receipt_invalid',
  );
  report('effect_id', textAt(claims, 'effect_id'));
}

function readReply(bundle: Bundle, provider: Json, type: string, issuer: string, key: string): Json {
  const reply = bundle.registry.envelope(Span.of('reply'), CLOCK_SKEW);
  const json = reply.json;
  need(
    says(json, 'artifact_type', type) &&
      same(json, 'issuer_id', provider, issuer) &&
      same(json, 'key_id', provider, key),
    'provider_artifact_identity_mismatch',
  );
  return at(json, 'claims');
}

function shows(claims: Json, state: Json, version: string, digest: string): bool {
  return same(claims, 'version', state, version) && same(claims, 'state_sha256', state, digest);
}
