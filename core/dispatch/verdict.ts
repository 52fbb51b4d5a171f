// The verdict of one check. The core has no exceptions, so the first failure is kept and later steps run on empty values.
// These globals point into their own call's memory, and `begin` sets each afresh.
import { Span, Writer } from '../bytes';
import { Members } from '../members';

const FAIL = 'FAIL';

// As spans, because the optimizer copies a function that calls no other into each of its hundred callers.
let outcome = FAIL;
let reason: Span | null = null;
let stricterReason: Span | null = null;
let facts = changetype<Members>(0);

export function begin(): void {
  reason = stricterReason = null;
  facts = new Members(new Writer()).count('version', 1);
}

export function stopped(): bool {
  return reason !== null;
}

export function stop(ending: string, code: string): void {
  if (reason !== null) return;
  outcome = ending;
  reason = Span.of(code);
}

export function need(holds: bool, code: string): void {
  if (!holds) stop(FAIL, code);
}

export function needPresent(holds: bool, code: string): void {
  if (!holds) stop('INSUFFICIENT_DATA', code);
}

/** A check that the specification lacks. It counts only if all of the specification's hold, so that their codes stay. */
export function insist(holds: bool, code: string): void {
  if (!holds && stricterReason === null) stricterReason = Span.of(code);
}

/** Turns a failure into one of `insist`. For steps that the specification takes only after it has called a provider. */
export function demote(code: string): void {
  insist(reason === null, code);
  reason = null;
}

/** Reports something that has been established. Nothing is, once a check has failed. */
export function report(name: string, text: Span | null): void {
  if (reason === null) facts.text(name, text);
}

export function reportJson(name: string, json: Span): void {
  if (reason === null) facts.json(name, json);
}

export function reportCount(name: string, count: i64): void {
  if (reason === null) facts.count(name, count);
}

export function end(): Span {
  if (reason === null) {
    outcome = FAIL;
    reason = stricterReason;
  }
  stop('PASS', 'authorized');
  return facts.code('outcome', outcome).text('reason_code', reason).end().span();
}
