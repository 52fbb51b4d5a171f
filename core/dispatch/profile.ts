// What the policy asks of an action.
import { Json, Kind } from '../json/value';
import { hasShape, Shape } from './shapes';
import { at, everyText, isDistinctList, isFilled, isToken, lists, lookUp, says, textAt, wholeAt } from './values';
import { need, stop } from './verdict';

export function profileOf(policy: Json, action: Json): Json {
  const profile = lookUp(policy, 'profiles', at(action, 'action_profile'));
  const roles = at(profile, 'required_distinct_roles');
  const allowed = at(profile, 'allowed_evidence_profiles');
  need(hasShape(profile, Shape.PROFILE), 'action_profile_not_registered');
  if (says(profile, 'applicability', 'not_applicable')) stop('NOT_APPLICABLE', 'policy_marks_control_not_applicable');
  need(says(profile, 'applicability', 'required'), 'profile_applicability_invalid');
  need(
    roles.size > 0 &&
      wholeAt(profile, 'required_approval_count') === roles.size &&
      isDistinctList(roles) &&
      everyText(roles, isToken) &&
      isFilled(textAt(profile, 'required_assurance')) &&
      wholeAt(profile, 'maximum_receipt_seconds') >= 1 &&
      isDistinctList(allowed) &&
      at(profile, 'evidence_requirements').kind === Kind.Object &&
      lists(allowed, textAt(action, 'evidence_profile')),
    'profile_approval_or_evidence_policy_invalid',
  );
  const required = requiredEvidence(profile, action);
  need(isDistinctList(required) && everyText(required, isFilled), 'evidence_profile_policy_invalid');
  return profile;
}

export function requiredEvidence(profile: Json, action: Json): Json {
  return lookUp(profile, 'evidence_requirements', at(action, 'evidence_profile'));
}
