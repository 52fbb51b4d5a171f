// Stamps the receipts of one commit. It changes nothing that is kept: a commit that fails is simply not continued.
import { Role } from '../authority/artifact';
import { Authority } from '../authority/authority';
import { VERDICTS, Verdict } from '../authority/rules';
import { UNTRUSTED } from '../authority/taints';
import { Span, Writer } from '../bytes';
import { Event } from '../codes';
import { CaseWriter } from '../decision/case';
import { Decision } from '../decision/decision';
import { Moment } from '../decision/moment';
import { Claims } from '../ed25519';
import { flagOf, objectOf } from '../fields';
import { Items } from '../members';
import { reject } from '../problem';
import { digestEach } from '../sha256-lanes';
import { Head } from './head';
import { describeDecision, describeMoment, eventOf, Field, MAX_LINE_BYTES, RECEIPT } from './receipt';
import { Record } from './record';
import { checkSignedEvent } from './signed-events';

const SALT_DIGITS: i32 = 32;

@final
export class Commit {
  readonly lines: Writer;
  readonly cases: CaseWriter;
  readonly claims: Claims = new Claims();
  readonly results: Items = new Items();
  private readonly receipt: Record = new Record(RECEIPT);

  constructor(
    private readonly authority: Authority,
    private readonly moment: Moment,
    private readonly head: Head,
    private readonly seed: Span,
    capacity: i32,
  ) {
    const whole = flagOf(objectOf(authority.release.policy.payload, 'settings'), 'wholeArguments');
    this.lines = new Writer(capacity);
    this.cases = new CaseWriter(moment.write(), head.store, whole, capacity);
  }

  /** Whether the last receipt that was tried has the reserved event. */
  get stoppedAtLimit(): bool {
    return this.receipt.has(Field.EVENT) && this.receipt.text(Field.EVENT).is(Event.LIMIT);
  }

  startSegment(): void {
    this.lines.bytes(this.head.write(++this.head.segment)).byte(0x0a);
  }

  /** Up to `LANES`. A receipt names the one before it, so those are hashed in turn, and all else side by side. */
  addDecisions(decisions: Decision[]): void {
    const first = this.head.size;
    const seeds: Span[] = [];
    const args: Span[] = [];
    const cases: Span[] = [];
    for (let i = 0; i < decisions.length; i++) {
      seeds.push(
        new Writer(64)
          .bytes(this.seed)
          .decimal(first + i)
          .span(),
      );
      args.push(decisions[i].unhashedArguments());
    }
    const salts = digestEach(seeds);
    const argsDigests = digestEach(args);
    for (let i = 0; i < decisions.length; i++) {
      if (args[i].length > 0) decisions[i].knownDigest = argsDigests[i];
      cases.push(this.cases.write(decisions[i], salts[i].slice(0, SALT_DIGITS), first + i));
    }
    const caseDigests = digestEach(cases);
    for (let i = 0; i < decisions.length; i++) this.addDecision(decisions[i], caseDigests[i]);
  }

  /** Its result is [id, verdict, reason, case, until, taints, key], with null for what it has not. */
  private addDecision(decision: Decision, caseDigest: Span): void {
    describeDecision(this.receipt, decision, caseDigest);
    const out = this.stamp().ascii('","').ascii(VERDICTS[decision.verdict]).ascii('","').bytes(decision.reason);
    out
      .ascii('","')
      .bytes(caseDigest)
      .ascii('",')
      .decimal(decision.verdict === Verdict.Allow ? decision.until : 0);
    if (decision.resultTaints === UNTRUSTED) out.ascii(',null');
    else out.byte(0x2c).bytes(this.authority.manifest.taints.write(decision.resultTaints));
    const key = decision.key;
    if (key === null) out.ascii(',null]');
    else out.ascii(',"').bytes(key).ascii('"]');
  }

  /** `draft` is a receipt without its place, authority and time. Its result is [id]. */
  addNote(draft: Span): void {
    const receipt = this.receipt;
    if (!receipt.read(draft) || receipt.has(Field.CASE)) reject('a note is not a canonical draft of a receipt');
    this.stamp().ascii('"]');
    if (!receipt.has(Field.ARTIFACT) || eventOf(receipt) === null) return;
    const artifact = checkSignedEvent(receipt, this.authority.release.trust.current, this.head.seal);
    const role = receipt.has(Field.APPROVER) ? Role.Overrides : Role.Recovery;
    if (this.authority.liveGrant(artifact.signer, role) === null) artifact.fail('is signed by a revoked key');
    artifact.claim(this.claims);
  }

  /** Appends the receipt, and starts its result. */
  private stamp(): Writer {
    const head = this.head;
    const receipt = this.receipt;
    describeMoment(receipt, this.authority.digest, this.moment);
    receipt.setText(Field.STORE, head.store).setCount(Field.SEQ, head.size).setText(Field.PREV, head.last);
    const event = eventOf(receipt);
    if (event === null) reject("a receipt has an event that is reserved or unknown, or not that event's fields");
    else if (head.isFallback && !event.negative) reject('a fallback log takes only negatives');
    const line = receipt.write(this.lines);
    if (line.length > MAX_LINE_BYTES) reject('a receipt is over the limit of 256 KiB');
    this.lines.byte(0x0a);
    head.append(line);
    return this.results.next().ascii('["').bytes(head.last);
  }
}
