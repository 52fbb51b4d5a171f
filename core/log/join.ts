// Joins runs that were scanned apart into whole logs, and judges them against the heads that are known.
import { Trust } from '../authority/trust';
import { Span, Writer } from '../bytes';
import { Event, Fault } from '../codes';
import { countOf, has, hexOf, listOf, objectOf, textOf } from '../fields';
import { Json } from '../json/value';
import { Items, Members } from '../members';
import { Head } from './head';
import { KnownHead, KnownHeads } from './known-heads';

@final
class Run {
  readonly start: Head;
  readonly end: Head;

  constructor(
    json: Json,
    readonly index: i32,
  ) {
    this.start = new Head(objectOf(json, 'start'));
    this.end = new Head(objectOf(json, 'end'));
  }
}

/** One store's runs, joined. */
@final
class Chain {
  constructor(
    readonly first: Run,
    public last: Run,
    public receipts: i64,
  ) {}
}

@final
export class Join {
  private readonly chains: Chain[] = [];
  private readonly prunes: Json[] = [];
  /** Where each log stood when its stream was given up. */
  private readonly lost: KnownHead[] = [];
  /** Where each fallback log stood at a recovery, as the exit in the primary log says. */
  private readonly fallbacks: KnownHead[] = [];
  /** The stores whose loss a person signed for in these files. A prune that repeats a loss has only a seal behind it. */
  private readonly givenUp: Span[] = [];
  private fault: Span | null = null;

  constructor(
    list: Json,
    private readonly known: KnownHeads,
    private readonly trust: Trust,
  ) {
    const runs: Run[] = [];
    for (let item = list.first; item !== null; item = item!.next) {
      runs.push(new Run(item, runs.length));
      for (let note = listOf(item, 'notes').first; note !== null; note = note!.next) this.readNote(note);
    }
    runs.sort(inLogOrder);
    for (let i = 0; i < runs.length; i++) this.link(runs[i]);
    for (let i = 0; i < this.chains.length; i++) this.requireStart(this.chains[i].first);
    for (let i = 0; i < known.heads.length; i++) this.requireReached(known.heads[i]);
    // A primary log may be given alone. It is then not complete.
    for (let i = 0; i < this.fallbacks.length; i++) {
      if (this.chainOf(this.fallbacks[i].store) !== null) this.requireReached(this.fallbacks[i]);
    }
    // Only a known head can show that an empty log is the right one.
    if (runs.length === 0 && known.heads.length === 0) this.fail(Fault.NOT_A_LOG, null, Span.of('any log'));
  }

  write(): Span {
    const stores = new Items();
    const gaps = new Items();
    for (let i = 0; i < this.chains.length; i++) {
      const chain = this.chains[i];
      const store = new Members(stores.next())
        .count('pruned', this.isPrunedTo(chain.first.start) ? chain.first.start.size : 0)
        .text('root', chain.last.end.root());
      store
        .text('seal', chain.last.end.seal)
        .count('size', chain.last.end.size)
        .text('store', chain.last.end.store)
        .end();
    }
    for (let i = 0; i < this.lost.length; i++) {
      const lost = this.lost[i];
      const chain = this.chainOf(lost.store);
      const gap = new Members(gaps.next())
        .count('acknowledged', lost.size)
        .count('found', chain === null ? 0 : chain.receipts);
      gap.text('store', lost.store).end();
    }
    const verdict = new Members(new Writer()).flag('complete', this.isComplete).json('fault', this.fault);
    return verdict.json('gaps', gaps.end()).json('stores', stores.end()).end().span();
  }

  /** Every primary log in the files must have been shown to hold a known head. */
  private get isComplete(): bool {
    if (this.fault !== null || this.lost.length > 0) return false;
    for (let i = 0; i < this.fallbacks.length; i++) {
      if (this.sizeOf(this.fallbacks[i].store) < this.fallbacks[i].size) return false;
    }
    let primaries = 0;
    for (let i = 0; i < this.chains.length; i++) {
      const chain = this.chains[i];
      const start = chain.first.start;
      const earliest = this.earliestKnown(start.store);
      // A head in the pruned part was never compared with anything.
      if (earliest === 0 ? !start.isFallback : earliest < start.size) return false;
      if (this.endsBeforeRetirement(chain.last.end)) return false;
      if (!start.isFallback) primaries++;
    }
    return primaries > 0;
  }

  /** Zero if no head of that store is known, or only the empty one. */
  private earliestKnown(store: Span): i64 {
    let earliest: i64 = 0;
    for (let i = 0; i < this.known.heads.length; i++) {
      const known = this.known.heads[i];
      if (known.store.equals(store) && known.size > 0 && (earliest === 0 || known.size < earliest))
        earliest = known.size;
    }
    return earliest;
  }

  /** Whoever holds a retired key could otherwise sign a shorter log, and a checkpoint to go with it. */
  private endsBeforeRetirement(end: Head): bool {
    const retirements = this.trust.retirements;
    for (let i = 0; i < retirements.length; i++) if (end.size < retirements[i].lastSize(end.store)) return true;
    return false;
  }

  private readNote(note: Json): void {
    const isPrune = textOf(note, 'event').is(Event.PRUNE);
    const said = isPrune ? objectOf(note, 'detail') : objectOf(objectOf(objectOf(note, 'artifact'), 'body'), 'payload');
    if (isPrune) this.prunes.push(said);
    else this.fallbacks.push(new KnownHead(objectOf(said, 'fallback')));
    // A prune receipt repeats the losses of the exits that it takes away.
    const losses = has(said, 'lost') ? listOf(said, 'lost') : null;
    for (let item: Json | null = losses === null ? null : losses.first; item !== null; item = item!.next)
      this.addLoss(item, !isPrune);
  }

  private addLoss(head: Json, isSigned: bool): void {
    const lost = new KnownHead(head);
    if (isSigned) this.givenUp.push(lost.store);
    if (!this.isLost(lost.store)) this.lost.push(lost);
  }

  private link(run: Run): void {
    const chain = this.chainOf(run.start.store);
    const receipts = run.end.size - run.start.size;
    if (chain === null) {
      this.chains.push(new Chain(run, run, receipts));
      return;
    }
    const before = chain.last.end;
    chain.last = run;
    chain.receipts += receipts;
    if (run.start.segment <= before.segment) this.fail(Fault.SEGMENT_REPEATED, run, run.start.store);
    else if (this.isLost(run.start.store)) return;
    else if (run.start.segment > before.segment + 1) this.fail(Fault.SEGMENT_MISSING, run, run.start.store);
    else if (!run.start.write().equals(before.write(run.start.segment))) this.fail(Fault.HEADER, run, run.start.store);
  }

  private requireStart(first: Run): void {
    const start = first.start;
    if (start.segment > 1 && !this.isLost(start.store) && !this.isPrunedTo(start))
      this.fail(Fault.SEGMENT_MISSING, first, start.store);
  }

  /** A log may start late only as far as a prune receipt says. It may start earlier: pruning can be interrupted. */
  private isPrunedTo(start: Head): bool {
    for (let i = 0; i < this.prunes.length; i++) {
      const prune = this.prunes[i];
      if (!textOf(prune, 'store').equals(start.store)) continue;
      const kept = countOf(prune, 'firstKept');
      const isThatHeader =
        start.seal.equals(hexOf(prune, 'seal')) && start.authorization === countOf(prune, 'authorization');
      if (start.segment < kept || (start.segment === kept && isThatHeader)) return true;
    }
    return false;
  }

  private requireReached(known: KnownHead): void {
    if (this.sizeOf(known.store) >= known.size) return;
    for (let i = 0; i < this.givenUp.length; i++) if (this.givenUp[i].equals(known.store)) return;
    const chain = this.chainOf(known.store);
    this.fail(Fault.TRUNCATED, chain === null ? null : chain.last, known.store);
  }

  private chainOf(store: Span): Chain | null {
    for (let i = this.chains.length - 1; i >= 0; i--)
      if (this.chains[i].first.start.store.equals(store)) return this.chains[i];
    return null;
  }

  private sizeOf(store: Span): i64 {
    const chain = this.chainOf(store);
    return chain === null ? 0 : chain.last.end.size;
  }

  private isLost(store: Span): bool {
    for (let i = 0; i < this.lost.length; i++) if (this.lost[i].store.equals(store)) return true;
    return false;
  }

  private fail(code: string, run: Run | null, store: Span): void {
    if (this.fault !== null) return;
    const fault = new Members(new Writer()).code('code', code);
    if (run !== null) fault.count('run', run.index);
    this.fault = fault.text('store', store).end().span();
  }
}

function inLogOrder(left: Run, right: Run): i32 {
  const byStore = left.start.store.compare(right.start.store);
  if (byStore !== 0) return byStore;
  if (left.start.segment !== right.start.segment) return left.start.segment < right.start.segment ? -1 : 1;
  return left.index - right.index;
}
