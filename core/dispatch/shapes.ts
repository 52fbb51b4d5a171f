// The field sets of the formats. A shape lists its fields in key order, each ended by a mark that gives its type:
//   , text   = digest   ? digest or null   # whole number   @ time   [ list of texts   { object   * anything
import { Span } from '../bytes';
import { Json, Kind } from '../json/value';
import { isTime } from './time';
import { everyText, isDigest, spells, whole } from './values';
import { insist } from './verdict';

export namespace Shape {
  export const ACTION =
    'action_id,action_profile,evidence_profile,parameters{requested_at@schema_version,session_id,state_binding{subject_id,target,task_id,tool,workload_id,';
  export const STATE =
    'expected_post_state_sha256=expected_post_version,expected_pre_state_sha256=expected_pre_version,maximum_observation_age_seconds#provider_profile,resource_id,';
  export const POLICY = 'expires_at@policy_version,profiles{schema_version,valid_from@';
  export const PROFILE =
    'allowed_evidence_profiles[applicability,evidence_requirements{maximum_receipt_seconds#required_approval_count#required_assurance,required_distinct_roles[';
  export const REGISTRY = 'expires_at@identities{issued_at@keys{registry_version,schema_version,';
  export const IDENTITY = 'can_issue[revoked_at*roles[status,valid_until@';
  export const KEY = 'artifact_types[file_name,owner_id,revoked_at*status,valid_until@';
  export const PROVIDERS = 'expires_at@issued_at@providers{registry_version,schema_version,';
  export const PROVIDER =
    'applicability,ca_file,client_cert_file,client_key_file,executor_issuer_id,executor_key_id,executor_url,observer_issuer_id,observer_key_id,observer_url,supports_atomic_precondition*';
  export const DECISION =
    'action_id,action_sha256=approval_nonce_hashes[control,decision_id,effect_preview_sha256?effect_summary_sha256?evidence_population_count#evidence_population_sha256=evidence_sha256s[expires_at@gate_nonce,issued_at@outcome,policy_sha256=policy_version,reason_code,registry_sha256=request_id,schema_version,';
  export const REPLAY =
    'action_sha256=artifact_population_count#artifact_population_sha256=control,decision_sha256=observed_at@replay_outcome,request_id,schema_version,';
  export const ENVELOPE = 'artifact_type,claims{expires_at@issued_at@issuer_id,key_id,nonce,schema_version,';
  export const PREVIEW =
    'preview_mode,resolved_target_count#resolved_targets_sha256=reversibility,state_generation_sha256=summary_sha256=';
  export const CONTEXT =
    'delegation_revision,effective_scope[not_before@plan_sha256=plan_step,policy_revision,provider_route,task_attempt#tenant_id,token_revision,worker_generation#';
}

/** Empty for a type that is not known. */
export function claimsShape(type: Span): string {
  if (spells(type, 'identity_context'))
    return 'action_id,action_sha256=delegation_chain[evidence_profile,policy_version,subject_id,workload_id,';
  if (spells(type, 'validator_decision'))
    return 'action_id,action_sha256=decision,evidence_profile,observed_population_count#observed_population_sha256=policy_version,';
  if (spells(type, 'approval'))
    return 'action_id,action_sha256=approver_id,assurance,decision,effect_preview_sha256?evidence_profile,policy_version,role,summary_sha256?';
  if (spells(type, 'control_evidence'))
    return 'action_id,action_sha256=evidence_kind,evidence_profile,observed_population_count#observed_population_sha256=policy_version,result,subject{';
  if (spells(type, 'state_observation'))
    return 'action_id,action_sha256=effect_id*evidence_profile,execution_receipt_sha256?observed_at@observed_population_count#observed_population_sha256=phase,policy_version,resource_id,state_sha256=version,';
  if (spells(type, 'execution_receipt'))
    return 'action_id,action_sha256=effect_id,effect_status,evidence_profile,gate_decision_sha256=policy_version,pre_observation_sha256=precondition_result,precondition_version,provider_receipt_sha256=';
  return '';
}

/** Whether the object has exactly these fields. The specification checks few types, so those are only insisted on. */
export function hasShape(object: Json, shape: string): bool {
  let rest = Span.of(shape);
  for (let member = object.first; member !== null; member = member!.next) {
    const key = member.key;
    let end = 0;
    while (end < rest.length && isNameByte(rest.at(end))) end++;
    if (end === rest.length || !rest.slice(0, end).equals(key)) return false;
    insist(hasType(member, rest.at(end)), 'field_type_invalid');
    rest = rest.slice(end + 1, rest.length);
  }
  return rest.length === 0;
}

function isNameByte(byte: u32): bool {
  return byte - 0x5f < 28 || byte - 0x30 < 10;
}

function hasType(value: Json, mark: u32): bool {
  if (mark === 0x2c) return value.kind === Kind.String;
  if (mark === 0x3d || mark === 0x3f) return isDigest(value.text) || (mark === 0x3f && value.kind === Kind.Null);
  if (mark === 0x23) return whole(value) >= 0;
  if (mark === 0x40) return isTime(value.text);
  if (mark === 0x5b) return everyText(value, (_: Span): bool => true);
  return mark !== 0x7b || value.kind === Kind.Object;
}
