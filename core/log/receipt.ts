// The fields of a receipt, and which of them each event must and may have.
import { Verdict } from '../authority/rules';
import { Span } from '../bytes';
import { Event } from '../codes';
import { Decision } from '../decision/decision';
import { Moment } from '../decision/moment';
import { Holds, Layout, Record } from './record';

export const MAX_LINE_BYTES: i32 = 256 << 10;

export const RECEIPT = new Layout();

export namespace Field {
  export const AGENT = RECEIPT.add('agent', Holds.Name);
  export const ALLOW = RECEIPT.add('allow', Holds.Digest);
  export const ALLOW_SEQ = RECEIPT.add('allowSeq', Holds.Count);
  export const APPROVER = RECEIPT.add('approver', Holds.Name);
  export const ARTIFACT = RECEIPT.add('artifact', Holds.Object);
  export const AUTHORITY = RECEIPT.add('authority', Holds.Digest);
  export const BASE = RECEIPT.add('base', Holds.Name);
  export const CASE = RECEIPT.add('case', Holds.Digest);
  export const CODE = RECEIPT.add('code', Holds.Name);
  export const COUNT = RECEIPT.add('count', Holds.Count);
  export const DETAIL = RECEIPT.add('detail', Holds.Object);
  export const EPOCH = RECEIPT.add('epoch', Holds.Count);
  export const EVENT = RECEIPT.add('event', Holds.Name);
  export const LEASE = RECEIPT.add('lease', Holds.Name);
  export const OPERATION = RECEIPT.add('operation', Holds.Name);
  export const ORIGINAL = RECEIPT.add('original', Holds.Digest);
  export const OUTCOME = RECEIPT.add('outcome', Holds.Name);
  export const OVERRIDE = RECEIPT.add('override', Holds.Digest);
  export const PREV = RECEIPT.add('prev', Holds.Digest);
  export const REASON = RECEIPT.add('reason', Holds.Name);
  export const RECOVERY = RECEIPT.add('recovery', Holds.Count);
  export const REQUEST = RECEIPT.add('request', Holds.Name);
  export const SEQ = RECEIPT.add('seq', Holds.Count);
  export const STORE = RECEIPT.add('store', Holds.Name);
  export const TIME = RECEIPT.add('time', Holds.Count);
}

function bit(field: i32): u32 {
  return 1 << field;
}

const PLACE = bit(Field.STORE) | bit(Field.SEQ) | bit(Field.PREV);
const ALWAYS =
  PLACE | bit(Field.EVENT) | bit(Field.AUTHORITY) | bit(Field.TIME) | bit(Field.EPOCH) | bit(Field.RECOVERY);
const DECIDED = bit(Field.BASE) | bit(Field.REASON) | bit(Field.CASE);
const LEASED = bit(Field.AGENT) | bit(Field.OPERATION) | bit(Field.LEASE);
const ANSWERED = bit(Field.APPROVER) | bit(Field.REQUEST) | bit(Field.OVERRIDE);
const SIGNED_ANSWER = bit(Field.APPROVER) | bit(Field.REQUEST) | bit(Field.ARTIFACT);
/** Ties a dispatch to the call through the gate that led to it. */
const CALLED = bit(Field.ALLOW) | bit(Field.ALLOW_SEQ) | bit(Field.OPERATION) | bit(Field.REQUEST);

@final
export class EventKind {
  readonly text: Span;

  constructor(
    readonly name: string,
    private readonly required: u32,
    private readonly optional: u32 = 0,
    /** Only these may stand in a fallback log. */
    readonly negative: bool = false,
  ) {
    this.text = Span.of(name);
  }

  fits(receipt: Record): bool {
    return (receipt.present & ~this.optional) === (ALWAYS | this.required);
  }
}

/** The first four are in the order of `Verdict`. */
const EVENTS: EventKind[] = [
  new EventKind(Event.ALLOW, DECIDED | LEASED, ANSWERED | bit(Field.CODE)),
  new EventKind(Event.WAITING, DECIDED | LEASED, bit(Field.REQUEST)),
  new EventKind(Event.DENY, DECIDED, LEASED | ANSWERED | bit(Field.ORIGINAL), true),
  new EventKind(Event.QUARANTINE, DECIDED, LEASED, true),
  new EventKind(Event.OUTCOME, bit(Field.ALLOW) | bit(Field.ALLOW_SEQ) | bit(Field.OUTCOME)),
  new EventKind(Event.REFUSED, bit(Field.COUNT) | bit(Field.REASON), 0, true),
  new EventKind(Event.OVERRIDE, SIGNED_ANSWER),
  new EventKind(Event.REJECTION, SIGNED_ANSWER),
  new EventKind(Event.ACTIVATE, bit(Field.DETAIL)),
  new EventKind(Event.REVOKE, bit(Field.DETAIL)),
  new EventKind(Event.EXPIRY, bit(Field.DETAIL), bit(Field.LEASE)),
  new EventKind(Event.PRUNE, bit(Field.DETAIL)),
  new EventKind(Event.RECOVERY_EXIT, bit(Field.ARTIFACT) | bit(Field.DETAIL)),
  new EventKind(Event.DISPATCH_INTENT, bit(Field.DETAIL), CALLED),
  new EventKind(Event.DISPATCH_RESULT, bit(Field.DETAIL) | bit(Field.OUTCOME) | bit(Field.REASON), CALLED),
  new EventKind(Event.DISPATCH_REVIEW, bit(Field.DETAIL) | bit(Field.REASON)),
];

/** Null unless the event is registered and the receipt has exactly its fields. */
export function eventOf(receipt: Record): EventKind | null {
  if (!receipt.has(Field.EVENT)) return null;
  for (let i = 0; i < EVENTS.length; i++) {
    const kind = unchecked(EVENTS[i]);
    if (receipt.holds(Field.EVENT, kind.text)) return kind.fits(receipt) && valuesFit(kind, receipt) ? kind : null;
  }
  return null;
}

function valuesFit(kind: EventKind, receipt: Record): bool {
  if (receipt.has(Field.OUTCOME)) {
    const outcome = receipt.text(Field.OUTCOME);
    return outcome.is('completed') || outcome.is('failed') || outcome.is('indeterminate') || outcome.is('not-run');
  }
  if (!receipt.has(Field.BASE)) return true;
  // Rules only strengthen, so the base verdict is an allow or is the event itself.
  return (
    receipt.holds(Field.BASE, EVENTS[Verdict.Allow].text) || (kind.negative && receipt.holds(Field.BASE, kind.text))
  );
}

/** Fills in what a decision's receipt says. Every name in it comes from a signed artifact. */
export function describeDecision(receipt: Record, decision: Decision, caseDigest: Span): void {
  const operation = decision.operation;
  const lease = decision.lease;
  const approval = decision.approval;
  receipt.present = 0;
  receipt.setText(Field.EVENT, EVENTS[decision.verdict].text).setText(Field.BASE, EVENTS[decision.base].text);
  receipt.setText(Field.REASON, decision.reason).setText(Field.CASE, caseDigest).setText(Field.AGENT, decision.agent);
  if (operation !== null) receipt.setText(Field.OPERATION, operation.name);
  if (lease !== null) receipt.setText(Field.LEASE, lease.name);
  if (decision.verdict === Verdict.Allow) receipt.setText(Field.CODE, operation!.code);
  if (decision.verdict === Verdict.Ask || decision.gateDecision !== null) {
    receipt.setText(Field.REQUEST, decision.request.waiting).setText(Field.OVERRIDE, decision.gateDecision);
  }
  if (decision.verdict === Verdict.Deny) receipt.setText(Field.ORIGINAL, decision.request.original);
  if (approval !== null) {
    receipt.setText(Field.OVERRIDE, approval.artifact.digest).setText(Field.REQUEST, approval.request);
    receipt.setText(Field.APPROVER, decision.approver!.name);
  }
}

/** Fills in the authority and time under which a receipt is made. */
export function describeMoment(receipt: Record, authority: Span, moment: Moment): void {
  receipt.setText(Field.AUTHORITY, authority).setCount(Field.TIME, moment.time);
  receipt.setCount(Field.EPOCH, moment.epoch).setCount(Field.RECOVERY, moment.recovery);
}
