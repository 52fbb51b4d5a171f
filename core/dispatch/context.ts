// The execution context (G002, G003): what was true of the run when the action was approved must still be true.
import { Json, Kind } from '../json/value';
import { Bundle } from './bundle';
import { Evidence } from './evidence';
import { hasShape, Shape } from './shapes';
import { readTime } from './time';
import { ABSENT, at, textAt } from './values';
import { insist, report } from './verdict';

/** `live` is absent for an auditor and for the issuer, who have no run to compare with. A decision may be issued before it is due. */
export function checkContext(bundle: Bundle, evidence: Evidence, live: Json, isDue: bool): void {
  const signed = evidence.context;
  if (signed === ABSENT) return;
  insist(hasShape(signed, Shape.CONTEXT), 'execution_context_invalid');
  insist(!isDue || readTime(textAt(signed, 'not_before')) <= bundle.now, 'execution_context_not_yet_valid');
  if (live === ABSENT) return;
  const action = bundle.action;
  for (let value = signed.first; value !== null; value = value!.next) {
    if (value !== at(signed, 'not_before')) compare(live, value);
  }
  compare(live, at(evidence.identity, 'delegation_chain'));
  compare(live, at(action, 'subject_id'));
  compare(live, at(action, 'workload_id'));
  compare(live, at(action, 'session_id'));
  compare(live, at(action, 'task_id'));
  compare(live, at(action, 'tool'));
  compare(live, at(action, 'target'));
}

function compare(live: Json, signed: Json): void {
  const current = live.find(signed.key);
  if (current !== null && current.raw.equals(signed.raw)) return;
  insist(current !== null && current.kind !== Kind.Null, 'execution_context_value_missing');
  insist(false, 'execution_context_changed');
  report('changed', signed.key);
}
