// The decision order. The first match wins, and nothing later turns a quarantine into a deny.
import { Authority } from '../authority/authority';
import { Lease } from '../authority/leases';
import { Operation, RESERVED_PREFIX } from '../authority/manifest';
import { Verdict } from '../authority/rules';
import { emptySlots, Slot, Type, Value } from '../authority/slots';
import { CRITICAL, EXECUTABLE } from '../authority/taints';
import { Grant } from '../authority/trust';
import { Span } from '../bytes';
import { Reason } from '../codes';
import { hexOf, objectOf } from '../fields';
import { Json } from '../json/value';
import { canonical } from '../json/write';
import { Items } from '../members';
import { takeProblem } from '../problem';
import { digestHex } from '../sha256';
import { Inspection, MISMATCH_REASONS, Mismatch } from './arguments';
import { ruleMatches } from './conditions';
import { Moment } from './moment';
import { bindingOf, Override, requestKey } from './override';
import { Places } from './places';
import { Request } from './request';

const HOUR_MS: i64 = 3_600_000;
const RULE_REASONS: StaticArray<string> = [Reason.ALLOWED, Reason.RULE_ASK, Reason.RULE_DENY, Reason.RULE_QUARANTINE];

@final
export class Decision {
  /** The verdict before rules and overrides. */
  base: Verdict = Verdict.Allow;
  verdict: Verdict = Verdict.Allow;
  reason: Span = Span.of(Reason.ALLOWED);
  operation: Operation | null = null;
  /** The agent, if a signed lease names it. */
  agent: Span | null = null;
  lease: Lease | null = null;
  approval: Override | null = null;
  approver: Grant | null = null;
  /** The digest of the gate decision on which an operation with an approval profile goes to the dispatcher. */
  gateDecision: Span | null = null;
  /** For a call that rules hold for a person: see `requestKey`. */
  key: Span | null = null;
  culprit: Span | null = null;
  /** Set before `decide` to collect the ids of the rules that match. */
  matched: Items | null = null;
  /** Of the arguments. Set it before `decide` where `args` is only what a case kept of them. */
  knownDigest: Span | null = null;

  /** `args` is null where they were not valid JSON. */
  constructor(
    readonly authority: Authority,
    readonly moment: Moment,
    readonly request: Request,
    readonly args: Json | null,
  ) {}

  decide(): Decision {
    const placesJson = this.request.places;
    const places: Places | null = placesJson === null ? null : new Places(placesJson);
    this.decideBase(places);
    this.base = this.verdict;
    if (this.verdict === Verdict.Allow) this.applyRules(places);
    if (this.verdict < Verdict.Deny && this.operation!.needsApprovals)
      this.settle(Verdict.Ask, Reason.APPROVALS_NEEDED);
    if (this.verdict === Verdict.Ask) this.applyOverride();
    const withheld = this.request.withheld;
    if (withheld !== null && this.verdict < Verdict.Deny) this.deny(withheld);
    return this;
  }

  argumentsDigest(): Span | null {
    const text = this.unhashedArguments();
    if (text.length > 0) this.knownDigest = digestHex(text);
    return this.knownDigest;
  }

  /** Their canonical form. Empty if there are none, or their digest is known. */
  unhashedArguments(): Span {
    const args = this.args;
    return this.knownDigest === null && args !== null ? canonical(args) : new Span(0, 0);
  }

  /** When an allow stops being one. */
  get until(): i64 {
    const approval = this.approval;
    const until = min(this.authority.release.expires, this.lease!.expires);
    return approval === null ? until : min(until, approval.artifact.expires);
  }

  /** What the caller has seen once the call returns. */
  get resultTaints(): u32 {
    return this.request.taints | (this.verdict === Verdict.Allow ? this.operation!.taints : 0);
  }

  private decideBase(places: Places | null): void {
    const request = this.request;
    const moment = this.moment;
    const leases = this.authority.leases;
    const agent = request.agent !== null && leases.agents.has(request.agent!) ? request.agent : null;
    const operation: Operation | null =
      request.operation === null ? null : this.authority.manifest.find(request.operation!);
    const inspection = new Inspection(places);
    const args = this.args;
    this.agent = agent;
    this.operation = operation;
    emptySlots();
    if (operation !== null && args !== null) inspection.visit(operation.args, args);

    const critical = this.criticalReason(inspection);
    if (critical !== null) this.settle(Verdict.Quarantine, critical);
    else if (request.fault !== null) this.deny(request.fault!);
    else if (request.malformed || args === null) this.settle(Verdict.Deny, Reason.REQUEST_MALFORMED);
    else if (operation === null) this.settle(Verdict.Deny, Reason.OPERATION_UNKNOWN);
    else if (moment.recoveryOnly) this.settle(Verdict.Deny, Reason.RECOVERY_ONLY);
    else if (moment.clockBehind) this.settle(Verdict.Deny, Reason.CLOCK_BEHIND);
    else if (moment.expired) this.settle(Verdict.Deny, Reason.AUTHORITY_EXPIRED);
    else if (moment.staleAuthority) this.settle(Verdict.Deny, Reason.AUTHORITY_STALE);
    else
      this.applyLease(
        agent !== null ? leases.find(agent, operation.index, request.subject, moment.time) : null,
        inspection,
      );
  }

  /** The compiled-in floor, which no policy can lower. */
  private criticalReason(inspection: Inspection): string | null {
    const name = this.request.operation;
    const operation = this.operation;
    const taints = this.request.taints;
    if ((taints & CRITICAL) !== 0) return Reason.CRITICAL_TAINT;
    if (name !== null && name.startsWith(RESERVED_PREFIX)) return Reason.RESERVED_OPERATION;
    if ((taints & EXECUTABLE) !== 0 && operation !== null && operation.capability.is('execute')) {
      return Reason.EXECUTABLE_CONTENT;
    }
    return inspection.touchesGate ? Reason.GATE_FILES : null;
  }

  private applyLease(lease: Lease | null, inspection: Inspection): void {
    this.lease = lease;
    if (lease === null) this.settle(Verdict.Deny, Reason.LEASE_MISSING);
    else if (lease.revoked) this.settle(Verdict.Deny, Reason.LEASE_REVOKED);
    else if (!lease.validAt(this.moment.time)) this.settle(Verdict.Deny, Reason.LEASE_EXPIRED);
    else if (inspection.mismatch !== Mismatch.None) {
      this.settle(Verdict.Deny, MISMATCH_REASONS[inspection.mismatch]);
      this.culprit = inspection.culprit;
    }
  }

  private applyRules(places: Places | null): void {
    const rules = this.authority.rules.byOperation[this.operation!.index];
    const matched = this.matched;
    let verdict = Verdict.Allow;
    this.fillCallSlots();
    for (let i = 0; i < rules.length; i++) {
      const rule = unchecked(rules[i]);
      if ((rule.effect <= verdict && matched === null) || !ruleMatches(rule, this.request.taints, places)) continue;
      verdict = max(verdict, rule.effect);
      if (matched !== null) matched.next().byte(0x22).bytes(rule.id).byte(0x22);
    }
    if (verdict !== Verdict.Allow) this.settle(verdict, RULE_REASONS[verdict]);
  }

  private fillCallSlots(): void {
    const rules = this.authority.rules;
    const time = this.moment.time;
    fillText(rules.agent, this.request.agent);
    fillText(rules.capability, this.operation!.capability);
    fillText(rules.purpose, this.request.purpose);
    fillText(rules.subject, this.request.subject);
    fillText(rules.tenant, this.request.tenant);
    fillNumber(rules.time, time);
    fillNumber(rules.hour, (time / HOUR_MS) % 24);
    // 1 January 1970 was a Thursday.
    fillNumber(rules.weekday, ((time / (24 * HOUR_MS) + 3) % 7) + 1);
  }

  /** An override lifts an ask and nothing else. One that does not hold leaves the ask in place, as does a profile. */
  private applyOverride(): void {
    const taints = this.authority.manifest.taints.write(this.request.taints);
    const key = requestKey(this.request, this.argumentsDigest()!, taints);
    const presented = this.request.approval;
    this.key = key;
    const needsApprovals = this.operation!.needsApprovals;
    if (presented === null) {
      if (needsApprovals) this.applyGateDecision(key);
      return;
    }
    const approval = new Override(objectOf(presented, 'artifact'));
    const binding = bindingOf(key, hexOf(presented, 'salt', 16), this.authority.digest);
    const approver = approval.approver(this.authority, this.moment, binding);
    if (takeProblem() !== null || approver === null || (needsApprovals && approval.approves)) {
      this.settle(Verdict.Ask, Reason.OVERRIDE_INVALID);
      return;
    }
    this.approval = approval;
    this.approver = approver;
    if (approval.approves) this.settle(Verdict.Allow, Reason.OVERRIDDEN);
    else this.settle(Verdict.Deny, Reason.REJECTED);
  }

  private applyGateDecision(key: Span): void {
    const presented = this.request.dispatch;
    if (presented === null) return;
    const binding = bindingOf(key, hexOf(presented, 'salt', 16), this.authority.digest);
    const digest = hexOf(presented, 'decision');
    const isForThis = hexOf(presented, 'action').equals(binding);
    if (takeProblem() !== null || !isForThis) return;
    this.gateDecision = digest;
    this.settle(Verdict.Allow, Reason.APPROVED);
  }

  private settle(verdict: Verdict, reason: string): void {
    this.verdict = verdict;
    this.reason = Span.of(reason);
  }

  private deny(reason: Span): void {
    this.verdict = Verdict.Deny;
    this.reason = reason;
  }
}

function fillText(slot: Slot | null, text: Span | null): void {
  if (slot !== null && text !== null) slot.add(new Value(Type.String, 0, text));
}

function fillNumber(slot: Slot | null, value: i64): void {
  if (slot !== null) slot.add(new Value(Type.Integer, <f64>value, null));
}
