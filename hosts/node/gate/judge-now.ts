// A verdict from what the gate last read. It records nothing and permits nothing.
import { Reason } from '../../../core/codes.js';
import type { Explanation } from '../../portable/authority.js';
import type { Moment, Verdict } from '../../portable/formats.js';
import type { Workings } from './batch.js';
import type { Call } from './call.js';
import { NormalForms } from './normal-forms.js';

const UNDECIDED = {
  verdict: 'deny',
  base: 'deny',
  reason: Reason.EVIDENCE_UNAVAILABLE,
  rules: [],
  taints: [],
} satisfies Explanation;

export function verdictNow(workings: Workings, call: Call): { verdict: Verdict; reason: string } {
  const { coordinator } = workings;
  try {
    return coordinator.authority.check(coordinator.moment(), prepared(workings, call));
  } catch {
    return { verdict: UNDECIDED.verdict, reason: UNDECIDED.reason };
  }
}

export function judgeNow(workings: Workings, call: Call, moment: Moment = workings.coordinator.moment()): Explanation {
  try {
    const {
      claims: _,
      key: __,
      ...explanation
    } = workings.coordinator.authority.explain(moment, prepared(workings, call));
    return explanation;
  } catch {
    return UNDECIDED;
  }
}

function prepared({ coordinator, sessions, site }: Workings, call: Call): Call {
  new NormalForms(coordinator.authority, site).apply(call);
  sessions.peek(call);
  return call;
}
