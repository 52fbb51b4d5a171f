import type { GateOutcome, Judgement } from '../../portable/dispatch/judge.js';

export const DEPENDENCY_ERROR = 'trusted_dependency_or_transport_error';

/** Ends an attempt with a named reason. Any other error ends it as a DEPENDENCY_ERROR. */
export class Stop extends Error {
  constructor(
    readonly outcome: Exclude<GateOutcome, 'PASS'>,
    readonly reasonCode: string,
    /** For a person. It is in no signed record. */
    readonly detail?: string,
  ) {
    super(detail ?? reasonCode);
  }
}

export function requirePass(judgement: Judgement): Judgement {
  const { outcome, reason_code, changed } = judgement;
  if (outcome === 'PASS') return judgement;
  throw new Stop(outcome, reason_code, changed && `the live ${changed} is not the one that was approved`);
}
