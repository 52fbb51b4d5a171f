// The one table of events and codes. The core and the hosts both compile this file, so it holds constants only.

export namespace Event {
  export const ALLOW = 'allow';
  export const DENY = 'deny';
  export const QUARANTINE = 'quarantine';
  export const WAITING = 'waiting';
  export const OUTCOME = 'outcome';
  export const REFUSED = 'refused';
  export const OVERRIDE = 'override';
  export const REJECTION = 'rejection';
  export const ACTIVATE = 'activate';
  export const REVOKE = 'revoke';
  export const EXPIRY = 'expiry';
  export const PRUNE = 'prune';
  export const RECOVERY_EXIT = 'recovery-exit';
  /** A high-impact action is about to be sent; how the attempt ended; and what an observation showed of it later. */
  export const DISPATCH_INTENT = 'dispatch-intent';
  export const DISPATCH_RESULT = 'dispatch-result';
  export const DISPATCH_REVIEW = 'dispatch-review';
  /** Reserved: no receipt may carry it. */
  export const LIMIT = 'limit';
}

/** Why a call got its verdict. PDP: the base decision. RULE: rules and overrides. PEP: enforcement. */
export namespace Reason {
  export const ALLOWED = 'PDP-ALLOWED';
  export const CRITICAL_TAINT = 'PDP-CRITICAL-TAINT';
  export const EXECUTABLE_CONTENT = 'PDP-EXECUTABLE-CONTENT';
  export const RESERVED_OPERATION = 'PDP-RESERVED-OPERATION';
  export const GATE_FILES = 'PDP-GATE-FILES';
  export const REQUEST_MALFORMED = 'PDP-REQUEST-MALFORMED';
  export const ARGUMENTS_TOO_LARGE = 'PDP-ARGUMENTS-OVER-8-MIB';
  export const ARGUMENTS_TOO_DEEP = 'PDP-ARGUMENTS-OVER-64-DEEP';
  export const TOO_MANY_PATHS = 'PDP-ARGUMENTS-OVER-4096-PATHS-OR-256-KIB';
  export const OPERATION_UNKNOWN = 'PDP-OPERATION-UNKNOWN';
  export const CLOCK_BEHIND = 'PDP-CLOCK-BEHIND';
  export const AUTHORITY_EXPIRED = 'PDP-AUTHORITY-EXPIRED';
  export const AUTHORITY_STALE = 'PDP-AUTHORITY-STALE';
  export const LEASE_MISSING = 'PDP-LEASE-MISSING';
  export const LEASE_EXPIRED = 'PDP-LEASE-EXPIRED';
  export const LEASE_REVOKED = 'PDP-LEASE-REVOKED';
  export const ARGUMENT_MISSING = 'PDP-ARGUMENT-MISSING';
  export const ARGUMENT_TYPE = 'PDP-ARGUMENT-WRONG-TYPE';
  export const ARGUMENT_UNDECLARED = 'PDP-ARGUMENT-UNDECLARED';
  export const RULE_ASK = 'RULE-ASK';
  export const RULE_DENY = 'RULE-DENY';
  export const RULE_QUARANTINE = 'RULE-QUARANTINE';
  export const OVERRIDDEN = 'RULE-OVERRIDDEN';
  export const OVERRIDE_INVALID = 'RULE-OVERRIDE-INVALID';
  export const REJECTED = 'RULE-REJECTED';
  /** The operation has an approval profile; and its issuer has passed the approvals, so the dispatcher may have it. */
  export const APPROVALS_NEEDED = 'RULE-APPROVALS-NEEDED';
  export const APPROVED = 'RULE-APPROVED-FOR-DISPATCH';
  export const PLAN_FAILED = 'PEP-PLAN-FAILED';
  export const APPROVERS_MISSING = 'PEP-APPROVERS-MISSING';
  export const RECOVERY_ONLY = 'PEP-RECOVERY-ONLY';
  export const EVIDENCE_UNAVAILABLE = 'PEP-EVIDENCE-UNAVAILABLE';
  export const STATE_UNAVAILABLE = 'PEP-STATE-UNAVAILABLE';
  export const HANDLER_MISSING = 'PEP-HANDLER-MISSING';
  export const ABORTED = 'PEP-ABORTED';
  export const PERMIT_LAPSED = 'PEP-PERMIT-LAPSED';
  export const REQUEST_UNKNOWN = 'PEP-REQUEST-UNKNOWN';
  export const WAITING_FULL = 'PEP-TOO-MANY-WAITING';
  export const OVERLOADED = 'PEP-TOO-MANY-IN-FLIGHT';
  export const CLOSED = 'PEP-GATE-CLOSED';
}

/** Why the core refused a whole input. */
export namespace Refusal {
  export const INPUT_INVALID = 'INPUT-INVALID';
  export const TRUST_INVALID = 'TRUST-INVALID';
  export const RELEASE_INVALID = 'RELEASE-INVALID';
  export const RELEASE_OUT_OF_ORDER = 'RELEASE-OUT-OF-ORDER';
  export const ENVELOPE_INVALID = 'ENVELOPE-INVALID';
  export const RECEIPT_INVALID = 'RCT-RECEIPT-INVALID';
  export const SIGNER_UNAUTHORIZED = 'RCT-SIGNER-UNAUTHORIZED';
  export const SIGNATURE_INVALID = 'RCT-SIGNATURE-INVALID';
  export const LIMIT_UNSUPPORTED = 'RCT-LIMIT-UNSUPPORTED';
}

/** What a verifier can find wrong. */
export namespace Fault {
  export const NOT_A_LOG = 'LOG-NOT-A-LOG';
  export const VERSION = 'LOG-VERSION';
  export const CRLF = 'LOG-CRLF';
  export const BYTE_ORDER_MARK = 'LOG-BYTE-ORDER-MARK';
  export const MALFORMED = 'LOG-LINE-MALFORMED';
  export const TOO_LONG = 'LOG-OVER-LIMIT';
  export const TORN = 'LOG-TORN';
  export const OTHER_DEPLOYMENT = 'LOG-OTHER-DEPLOYMENT';
  export const HEADER = 'LOG-HEADER';
  export const SEQUENCE = 'LOG-SEQUENCE';
  export const CHANGED = 'LOG-LINE-CHANGED';
  export const SEAL = 'LOG-SEAL-MISMATCH';
  export const SIGNATURE = 'LOG-SIGNATURE';
  export const AUTHORIZATION_UNKNOWN = 'LOG-AUTHORIZATION-UNKNOWN';
  export const SIGNER = 'LOG-SIGNER-UNAUTHORIZED';
  export const EVENT = 'LOG-EVENT-NOT-ALLOWED';
  export const SEGMENT_MISSING = 'LOG-SEGMENT-MISSING';
  export const SEGMENT_REPEATED = 'LOG-SEGMENT-REPEATED';
  export const FORKED = 'LOG-FORKED';
  export const TRUNCATED = 'LOG-TRUNCATED';
}

/** Why a stream is in recovery. A gate may leave the first two by itself. */
export namespace Cause {
  export const OUTAGE = 'outage';
  export const CRASH = 'crash';
  export const INTEGRITY = 'integrity';
  export const LOG_BEHIND = 'log-behind';
  export const LOG_AHEAD = 'log-ahead';
  export const FLOOR_MISMATCH = 'floor-mismatch';
  export const STATE_MISSING = 'state-missing';
  export const CLOCK = 'clock';
}
