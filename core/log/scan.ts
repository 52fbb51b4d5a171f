// The chain verifier. It takes whole commits from a run of bytes and leaves the rest, so a host can stream any log
// through it with nothing kept between calls but a head.
import { Authorization, Grant, Trust } from '../authority/trust';
import { DIGEST_BYTES, Span, Writer } from '../bytes';
import { Fault } from '../codes';
import { Claims } from '../ed25519';
import { parseObject } from '../fields';
import { Items } from '../members';
import { takeProblem } from '../problem';
import { digestHex } from '../sha256';
import { Head, LOG_FORMAT } from './head';
import { KnownHeads } from './known-heads';
import { isNote, isReadableNote } from './note';
import { eventOf, Field, MAX_LINE_BYTES, RECEIPT } from './receipt';
import { Record } from './record';
import { claimSeal, maySeal, readSeal, SEAL, SEAL_START, SealField } from './seal';
import { checkSignedEvent } from './signed-events';

const MAX_COMMIT_BYTES: i32 = 8 << 20;
const HEADER_START = '{"@format":"forewrit-log/';

@final
class NumberedLine {
  constructor(
    readonly text: Span,
    readonly number: i32,
  ) {}
}

@final
export class Scan {
  /** Check only the last seal of each signer's run. Each seal names the one before it, so that covers them all. */
  quick: bool = false;

  /** The first header, if the scan began without a head. */
  header: Span | null = null;
  /** Of whole commits that are sound. */
  consumed: i32 = 0;
  lines: i32 = 0;
  seals: i32 = 0;
  /** The last receipt of those commits. */
  lastReceipt: Span | null = null;
  readonly digests: Writer = new Writer(4096);
  /** The receipts that concern the log as a whole. */
  readonly notes: Items = new Items();
  readonly claims: Claims = new Claims();
  /** Whether it stopped at a header that does not go on from the head. */
  elsewhere: bool = false;
  fault: string | null = null;
  faultLine: i32 = 0;

  private line: i32 = 0;
  private readonly receipt: Record = new Record(RECEIPT);
  private readonly seal: Record = new Record(SEAL);
  // Of the commit being read.
  private unsealed: Span | null = null;
  private unsealedCount: i64 = 0;
  private latestTime: i64 = 0;
  private readonly signedEvents: NumberedLine[] = [];
  // The last seal, if its signature is not yet claimed.
  private unclaimed: NumberedLine | null = null;
  private authorization: Authorization | null = null;
  private signer: Grant | null = null;

  constructor(
    private readonly trust: Trust,
    private readonly known: KnownHeads,
    public head: Head | null,
  ) {}

  /** With `isEnd`, bytes after the last seal are a fault; without, they wait for more. */
  run(bytes: Span, isEnd: bool): void {
    const sealed = endOfLastSeal(bytes);
    const mustEnd = isEnd || bytes.length - sealed > MAX_COMMIT_BYTES;
    const end = mustEnd ? bytes.length : sealed;
    let at = 0;
    while (at < end && this.fault === null && !this.elsewhere) {
      const newline = bytes.indexOf(0x0a, at);
      const line = bytes.slice(at, newline < 0 ? end : newline);
      this.line++;
      if (line.length > MAX_LINE_BYTES || at - this.consumed > MAX_COMMIT_BYTES) this.failShape(line, Fault.TOO_LONG);
      else if (newline < 0) this.failShape(line, Fault.TORN);
      else this.read(line, at === this.consumed, newline + 1);
      at += line.length + 1;
    }
    if (at >= end && this.consumed < end && !this.elsewhere)
      this.fail(isEnd ? Fault.TORN : Fault.TOO_LONG, this.lines + 1);
    this.claimLastSeal();
  }

  private read(line: Span, startsCommit: bool, next: i32): void {
    const head = this.head;
    if (line.startsWith(HEADER_START) && startsCommit) this.readHeader(line, head);
    else if (head === null) this.failShape(line, Fault.NOT_A_LOG);
    else if (line.startsWith(SEAL_START)) this.readSeal(line, head, next);
    else this.readReceipt(line, head);
  }

  private readHeader(line: Span, before: Head | null): void {
    if (before !== null) {
      this.elsewhere = !line.equals(before.write(before.segment + 1));
      if (!this.elsewhere) before.segment++;
      return;
    }
    const head = new Head(parseObject(line));
    const isSound = takeProblem() === null && line.equals(head.write());
    this.header = line;
    if (!line.slice(12, line.length).startsWith(LOG_FORMAT) || line.at(12 + LOG_FORMAT.length) !== 0x22)
      this.fail(Fault.VERSION);
    else if (!isSound) this.failShape(line, Fault.MALFORMED);
    else if (!head.deployment.equals(this.trust.deployment)) this.fail(Fault.OTHER_DEPLOYMENT);
    else if (head.segment === 0 || (head.segment === 1) !== head.isEmpty) this.fail(Fault.HEADER);
    else if (!this.known.agreesAt(head, head.size - 1)) this.fail(Fault.FORKED);
    else this.head = head;
  }

  private readReceipt(line: Span, head: Head): void {
    const receipt = this.receipt;
    const event = receipt.read(line) ? eventOf(receipt) : null;
    if (event === null) this.failShape(line, line.startsWith(HEADER_START) ? Fault.SEQUENCE : Fault.MALFORMED);
    else if (receipt.count(Field.SEQ) !== head.size) this.fail(Fault.SEQUENCE);
    else if (!receipt.holds(Field.STORE, head.store)) this.fail(Fault.CHANGED);
    // A receipt that a seal already covers is not the one at fault.
    else if (!receipt.holds(Field.PREV, head.last)) this.fail(Fault.CHANGED, this.line - i32(this.unsealed !== null));
    else if (head.isFallback && !event.negative) this.fail(Fault.EVENT);
    else {
      this.digests.copy(head.append(line), DIGEST_BYTES);
      this.unsealed = line;
      this.unsealedCount++;
      this.latestTime = max(this.latestTime, receipt.count(Field.TIME));
      if (receipt.has(Field.ARTIFACT)) this.signedEvents.push(new NumberedLine(line, this.line));
      if (!isNote(event.name)) return;
      if (isReadableNote(line)) this.notes.next().bytes(line);
      else this.fail(Fault.MALFORMED);
    }
  }

  private readSeal(line: Span, head: Head, next: i32): void {
    const seal = this.seal;
    if (!readSeal(seal, line)) this.failShape(line, Fault.MALFORMED);
    else if (this.unsealed === null || seal.count(SealField.SIZE) !== head.size) this.fail(Fault.SEQUENCE);
    else this.admitSigner(line, head);
    if (this.fault !== null) return;

    if (!seal.holds(SealField.ROOT, head.root())) this.failUnlessForged(Fault.CHANGED, this.line - 1);
    else if (!this.sealFollows(head)) this.failUnlessForged(Fault.SEAL, this.line);
    else this.checkSignedEvents(head);
    if (this.fault !== null) return;

    head.seal = digestHex(line);
    head.authorization = seal.count(SealField.AUTHORIZATION);
    if (!this.known.agreesAt(head, head.size - this.unsealedCount)) this.failUnlessForged(Fault.FORKED, this.line);
    else if (!this.quick) this.claimLastSeal();
    if (this.fault === null) this.closeCommit(next);
  }

  private sealFollows(head: Head): bool {
    const seal = this.seal;
    const isHere = seal.holds(SealField.STORE, head.store) && seal.count(SealField.SEGMENT) === head.segment;
    return isHere && seal.holds(SealField.PREV, head.seal);
  }

  private admitSigner(line: Span, head: Head): void {
    const generation = this.seal.count(SealField.AUTHORIZATION);
    const authorization = this.trust.generation(generation);
    if (authorization === null) {
      this.fail(Fault.AUTHORIZATION_UNKNOWN);
      return;
    }
    const signer = authorization.named(this.seal.text(SealField.SIGNER));
    const isAuthorized =
      signer !== null &&
      generation >= head.authorization &&
      maySeal(this.trust, authorization, signer, head.store, head.size, this.latestTime);
    if (signer !== this.signer || !isAuthorized) this.claimLastSeal();
    if (!isAuthorized) this.fail(Fault.SIGNER);
    if (this.fault !== null) return;
    this.authorization = authorization;
    this.signer = signer;
    this.unclaimed = new NumberedLine(line, this.line);
  }

  private checkSignedEvents(head: Head): void {
    for (let i = 0; i < this.signedEvents.length; i++) {
      const event = this.signedEvents[i];
      this.receipt.read(event.text);
      checkSignedEvent(this.receipt, this.authorization!, head.seal).claim(this.claims, event.number);
      if (takeProblem() !== null) this.failUnlessForged(Fault.SIGNER, event.number);
    }
  }

  private closeCommit(next: i32): void {
    this.consumed = next;
    this.lines = this.line;
    this.seals++;
    this.lastReceipt = this.unsealed;
    this.unsealed = null;
    this.unsealedCount = 0;
    this.latestTime = 0;
    this.signedEvents.length = 0;
  }

  private claimLastSeal(): void {
    const seal = this.unclaimed;
    if (seal === null) return;
    this.unclaimed = null;
    if (claimSeal(this.claims, seal.number, seal.text, this.authorization!, this.signer!)) return;
    this.fault = Fault.SIGNATURE;
    this.faultLine = seal.number;
  }

  /** A host reports a bad claim in place of the fault: if the seal is forged, the seal is what changed. */
  private failUnlessForged(fault: string, line: i32): void {
    this.claimLastSeal();
    this.fail(fault, line);
  }

  /** For a line that cannot be read. What an editor or a transfer does to a file gets a name of its own. */
  private failShape(line: Span, fault: string): void {
    const hasMark = line.length >= 3 && (load<u32>(line.start) & 0xffffff) === 0xbfbbef;
    if (hasMark || (line.length >= 2 && load<u16>(line.start) === 0xfeff)) this.fail(Fault.BYTE_ORDER_MARK);
    else if (this.head === null && !line.startsWith('{"@')) this.fail(Fault.NOT_A_LOG);
    else if (line.length > 1 && load<u16>(line.end - 2) === 0x0d7d) this.fail(Fault.CRLF);
    else this.fail(fault);
  }

  private fail(fault: string, line: i32 = this.line): void {
    if (this.fault !== null) return;
    this.fault = fault;
    this.faultLine = line;
  }
}

function endOfLastSeal(bytes: Span): i32 {
  let lineEnd = -1;
  for (let at = bytes.length - 1; at >= -1; at--) {
    if (at >= 0 && bytes.at(at) !== 0x0a) continue;
    if (lineEnd >= 0 && bytes.slice(at + 1, lineEnd).startsWith(SEAL_START)) return lineEnd + 1;
    lineEnd = at;
  }
  return 0;
}
