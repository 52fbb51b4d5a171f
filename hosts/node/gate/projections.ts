// What a model and a person may be shown of a result. Both have closed keys, and hold no content, argument or rule.
import { Reason } from '../../../core/codes.js';
import type { Verdict } from '../../portable/formats.js';
import type { CallResult, ReceiptRef, Status } from './results.js';

export interface AgentView {
  receipt: string | null;
  verdict: Verdict;
  reason:
    | 'allowed'
    | 'failed'
    | 'outcome-unknown'
    | 'needs-approval'
    | 'rejected'
    | 'not-permitted'
    | 'unsafe'
    | 'invalid-request'
    | 'unavailable'
    | 'cancelled';
  next: 'continue' | 'may-retry' | 'check-before-retry' | 'wait-for-approval' | 'fix-request' | 'retry-later' | 'stop';
}

export interface HumanView {
  status: Status;
  verdict: Verdict;
  reason: string;
  evidence: 'primary' | 'fallback' | 'none';
  /** Whether the stream needs a recovery before anything can run. */
  recoveryOnly: boolean;
  receipt: string | null;
  store: string | null;
  primarySequence: number | null;
  fallbackSequence: number | null;
  authority: string | null;
  case: string | null;
  requestId: string | null;
}

type Advice = [verdict: Verdict, reason: AgentView['reason'], next: AgentView['next']];

const BY_STATUS: Record<Status, Advice> = {
  completed: ['allow', 'allowed', 'continue'],
  failed: ['allow', 'failed', 'may-retry'],
  indeterminate: ['allow', 'outcome-unknown', 'check-before-retry'],
  pending: ['ask', 'needs-approval', 'wait-for-approval'],
  quarantined: ['quarantine', 'unsafe', 'stop'],
  denied: ['deny', 'not-permitted', 'stop'],
};

const INVALID = [
  Reason.REQUEST_MALFORMED,
  Reason.ARGUMENTS_TOO_LARGE,
  Reason.ARGUMENTS_TOO_DEEP,
  Reason.TOO_MANY_PATHS,
  Reason.OPERATION_UNKNOWN,
  Reason.ARGUMENT_MISSING,
  Reason.ARGUMENT_TYPE,
  Reason.ARGUMENT_UNDECLARED,
  Reason.REQUEST_UNKNOWN,
];

const UNAVAILABLE = [
  Reason.CLOCK_BEHIND,
  Reason.AUTHORITY_EXPIRED,
  Reason.AUTHORITY_STALE,
  Reason.RECOVERY_ONLY,
  Reason.EVIDENCE_UNAVAILABLE,
  Reason.STATE_UNAVAILABLE,
  Reason.HANDLER_MISSING,
  Reason.PERMIT_LAPSED,
  Reason.WAITING_FULL,
  Reason.APPROVERS_MISSING,
  Reason.OVERLOADED,
  Reason.CLOSED,
];

const DENIALS = new Map<string, Advice>([
  ...INVALID.map((reason): [string, Advice] => [reason, ['deny', 'invalid-request', 'fix-request']]),
  ...UNAVAILABLE.map((reason): [string, Advice] => [reason, ['deny', 'unavailable', 'retry-later']]),
  [Reason.PLAN_FAILED, ['deny', 'failed', 'may-retry']],
  [Reason.REJECTED, ['deny', 'rejected', 'stop']],
  [Reason.ABORTED, ['deny', 'cancelled', 'stop']],
]);

export function agentView(status: Status, code: string, receipt: ReceiptRef | null): AgentView {
  const advice = (status === 'denied' && DENIALS.get(code)) || BY_STATUS[status];
  return { receipt: receipt?.id ?? null, verdict: advice[0], reason: advice[1], next: advice[2] };
}

export function forHuman(result: CallResult): HumanView {
  const { status, reason, receipt } = result;
  return {
    status,
    verdict: BY_STATUS[status][0],
    reason,
    evidence: receipt?.log ?? 'none',
    recoveryOnly: receipt?.log === 'fallback' || reason === Reason.RECOVERY_ONLY,
    receipt: receipt?.id ?? null,
    store: receipt?.store ?? null,
    primarySequence: receipt?.log === 'primary' ? receipt.seq : null,
    fallbackSequence: receipt?.log === 'fallback' ? receipt.seq : null,
    authority: receipt?.authority ?? null,
    case: receipt?.case ?? null,
    requestId: result.status === 'pending' ? result.requestId : null,
  };
}
