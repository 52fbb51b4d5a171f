// Heads that are known from outside the files: protected state, a checkpoint, or the retirement of a key.
import { Trust } from '../authority/trust';
import { Span } from '../bytes';
import { countOf, has, hexOf, nameOf } from '../fields';
import { Json } from '../json/value';
import { Head } from './head';

@final
export class KnownHead {
  readonly store: Span;
  readonly size: i64;
  private readonly seal: Span | null;
  private readonly root: Span | null;

  /** It names its seal's digest or its tree's root. */
  constructor(json: Json) {
    this.store = nameOf(json, 'store');
    this.size = countOf(json, 'size');
    this.seal = has(json, 'root') ? null : hexOf(json, 'seal');
    this.root = has(json, 'root') ? hexOf(json, 'root') : null;
  }

  is(head: Head): bool {
    const seal = this.seal;
    return this.size === head.size && (seal === null ? this.root!.equals(head.root()) : seal.equals(head.seal));
  }
}

@final
export class KnownHeads {
  readonly heads: KnownHead[] = [];

  constructor(list: Json) {
    this.add(list);
  }

  withRetirements(trust: Trust): KnownHeads {
    for (let i = 0; i < trust.retirements.length; i++) this.add(trust.retirements[i].heads);
    return this;
  }

  /** Every head is at a seal. So one in (after, head.size] must be this very head, or the log has forked from it. */
  agreesAt(head: Head, after: i64): bool {
    for (let i = 0; i < this.heads.length; i++) {
      const known = unchecked(this.heads[i]);
      if (known.size > after && known.size <= head.size && known.store.equals(head.store) && !known.is(head))
        return false;
    }
    return true;
  }

  private add(list: Json): void {
    for (let item = list.first; item !== null; item = item!.next) this.heads.push(new KnownHead(item));
  }
}
