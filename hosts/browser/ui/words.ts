// What events, reasons and outcomes are called on the page. One that is not here is shown as its code.
import { Event, Reason } from '../../../core/codes.js';
import { isUnresolved } from '../rows/filter.js';
import type { Milestone } from '../rows/milestones.js';
import { type Child, h, icon } from './dom.js';

const EVENTS = new Map<string, [label: string, tone: string]>([
  [Event.ALLOW, ['Allowed', 'allow']],
  [Event.WAITING, ['Held', 'waiting']],
  [Event.DENY, ['Denied', 'deny']],
  [Event.REFUSED, ['Refused', 'deny']],
  [Event.QUARANTINE, ['Quarantined', 'quarantine']],
  [Event.OVERRIDE, ['Approved', 'person']],
  [Event.REJECTION, ['Rejected', 'person']],
  [Event.OUTCOME, ['Outcome', 'other']],
  [Event.DISPATCH_INTENT, ['Dispatch', 'other']],
  [Event.DISPATCH_RESULT, ['Result', 'other']],
  [Event.DISPATCH_REVIEW, ['Review', 'other']],
]);

const REASONS = new Map<string, string>([
  [Reason.ALLOWED, 'Within its lease'],
  [Reason.CRITICAL_TAINT, 'An input was critically tainted'],
  [Reason.EXECUTABLE_CONTENT, 'Executable content'],
  [Reason.RESERVED_OPERATION, 'A reserved operation'],
  [Reason.GATE_FILES, 'A path reached the gate’s files'],
  [Reason.REQUEST_MALFORMED, 'A malformed request'],
  [Reason.OPERATION_UNKNOWN, 'An unknown operation'],
  [Reason.CLOCK_BEHIND, 'The clock was behind'],
  [Reason.AUTHORITY_EXPIRED, 'The policy had expired'],
  [Reason.LEASE_MISSING, 'No lease covers it'],
  [Reason.LEASE_EXPIRED, 'Its lease had expired'],
  [Reason.LEASE_REVOKED, 'Its lease was revoked'],
  [Reason.ARGUMENT_MISSING, 'An argument was missing'],
  [Reason.ARGUMENT_TYPE, 'An argument had the wrong type'],
  [Reason.ARGUMENT_UNDECLARED, 'An undeclared argument'],
  [Reason.RULE_ASK, 'A rule asks for a person'],
  [Reason.RULE_DENY, 'A rule forbids it'],
  [Reason.RULE_QUARANTINE, 'A rule quarantines it'],
  [Reason.OVERRIDDEN, 'A person approved it'],
  [Reason.APPROVALS_NEEDED, 'It needs several approvals'],
  [Reason.APPROVED, 'Its approvers all signed'],
  [Reason.REJECTED, 'A person rejected it'],
  [Reason.RECOVERY_ONLY, 'The gate was in recovery'],
  [Reason.EVIDENCE_UNAVAILABLE, 'It could not be recorded'],
]);

const OUTCOMES = new Map<string, [label: string, meaning: string]>([
  ['completed', ['Completed', 'The tool ran and returned.']],
  ['failed', ['Failed', 'The tool says that nothing happened.']],
  ['not-run', ['Not run', 'The gate stopped before it ran the tool.']],
  ['indeterminate', ['Indeterminate', 'The tool gave no clear answer. It may or may not have acted.']],
  ['unknown', ['Unknown', 'No outcome is on record in these files. The tool may or may not have acted.']],
]);

export const reasonWords = (code: string): string => REASONS.get(code) ?? code;

export const outcomeMeaning = (outcome: string): string => OUTCOMES.get(outcome)?.[1] ?? outcome;

export function eventBadge(event: string, milestone?: Milestone): HTMLElement {
  if (milestone) return h('span', { class: `badge mark ${milestone.kind}` }, icon(milestone.kind), milestone.title);
  const [label, tone] = EVENTS.get(event) ?? [event, 'other'];
  return h('span', { class: `badge ${tone}` }, label);
}

export function outcomeLabel(outcome: string): Child {
  const label = OUTCOMES.get(outcome)?.[0] ?? outcome;
  return isUnresolved(outcome) ? h('span', { class: 'unresolved' }, icon('caution'), label) : label;
}
