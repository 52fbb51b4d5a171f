// Everything needed to go on with a log from a seal. A segment's header is the head at which it starts.
import { DEPLOYMENT_BYTES } from '../authority/artifact';
import { DIGEST_BYTES, fromHex, isHex, Span, Writer } from '../bytes';
import { countOf, hexOf, nameOf, textsOf, zeros } from '../fields';
import { Json } from '../json/value';
import { Items, Members } from '../members';
import { reject } from '../problem';
import { Frontier, leafHash } from '../tree';

export const LOG_FORMAT = 'forewrit-log/1';

const STREAM_ID_BYTES: i32 = 8;
const hash = memory.data(DIGEST_BYTES + 32);

@final
export class Head {
  readonly deployment: Span;
  /** The stream's id, then `/primary` or `/fallback`, so that the two logs of a stream cannot be mistaken. */
  readonly store: Span;
  readonly isFallback: bool;
  /** Zero before the first segment. */
  segment: i64;
  /** The generation of the signer authorization of the last seal. */
  authorization: i64;
  /** The digests of the last receipt and of the last seal's line. */
  last: Span;
  seal: Span;
  frontier: Frontier = new Frontier();

  constructor(json: Json) {
    const store = nameOf(json, 'store');
    const role = store.slice(min(STREAM_ID_BYTES << 1, store.length), store.length);
    this.deployment = hexOf(json, 'deployment', DEPLOYMENT_BYTES);
    this.store = store;
    this.isFallback = role.is('/fallback');
    this.segment = countOf(json, 'segment');
    this.authorization = countOf(json, 'authorization');
    this.last = hexOf(json, 'last');
    this.seal = hexOf(json, 'seal');
    if (!(this.isFallback || role.is('/primary')) || !isHex(store.slice(0, STREAM_ID_BYTES << 1), STREAM_ID_BYTES)) {
      reject('the store identity is not valid');
    }
    this.restoreFrontier(countOf(json, 'size'), textsOf(json, 'frontier', 64));
  }

  get size(): i64 {
    return this.frontier.size;
  }

  /** Whether this is where every log starts. */
  get isEmpty(): bool {
    return this.size === 0 && this.authorization === 0 && this.last.equals(zeros()) && this.seal.equals(zeros());
  }

  /** Adds a receipt's line. Gives the address of its digest, which the next call overwrites. */
  append(line: Span): usize {
    leafHash(line, hash);
    this.last = new Writer(DIGEST_BYTES << 1).hex(hash, DIGEST_BYTES).span();
    this.frontier.append(hash);
    return hash;
  }

  root(): Span {
    this.frontier.root(hash);
    return new Writer(DIGEST_BYTES << 1).hex(hash, DIGEST_BYTES).span();
  }

  write(segment: i64 = this.segment): Span {
    const peaks = new Items();
    for (let i = 0; i < this.frontier.count; i++) {
      peaks.next().byte(0x22).hex(this.frontier.peak(i), DIGEST_BYTES).byte(0x22);
    }
    const head = new Members(new Writer(2048)).code('@format', LOG_FORMAT).count('authorization', this.authorization);
    head
      .text('deployment', this.deployment)
      .json('frontier', peaks.end())
      .text('last', this.last)
      .text('seal', this.seal);
    return head.count('segment', segment).count('size', this.size).text('store', this.store).end().span();
  }

  private restoreFrontier(size: i64, peaks: Span[]): void {
    const hashes = new Writer(peaks.length * DIGEST_BYTES);
    for (let i = 0; i < peaks.length; i++) if (isHex(peaks[i], DIGEST_BYTES)) hashes.bytes(fromHex(peaks[i]));
    const frontier = Frontier.restore(size, hashes.span());
    if (frontier === null || frontier.count !== peaks.length) reject('the frontier does not fit the size');
    else this.frontier = frontier;
  }
}
