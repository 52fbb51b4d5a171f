// The Merkle tree of RFC 6962, section 2.1. A hash is the address of 32 bytes.
import { DIGEST_BYTES, SLACK, Span } from './bytes';
import { NO_PREFIX, sha256Range } from './sha256';

const LEAF_PREFIX: i32 = 0;
const NODE_PREFIX: i32 = 1;
const MAX_PEAKS: i32 = 64;

const children = memory.data(2 * DIGEST_BYTES + SLACK, 16);

export function leafHash(data: Span, out: usize): void {
  sha256Range(LEAF_PREFIX, data.start, data.length, out);
}

/** `out` may be either child. */
export function nodeHash(left: usize, right: usize, out: usize): void {
  copyHash(left, children);
  copyHash(right, children + DIGEST_BYTES);
  sha256Range(NODE_PREFIX, children, 2 * DIGEST_BYTES, out);
}

export function copyHash(hash: usize, out: usize): void {
  v128.store(out, v128.load(hash));
  v128.store(out, v128.load(hash, 16), 16);
}

/** All that appending needs of a tree: the roots of its perfect subtrees, one for each bit set in its size. */
@final
export class Frontier {
  size: i64 = 0;
  private peaks: usize = heap.alloc(MAX_PEAKS * DIGEST_BYTES + SLACK);

  /** Null unless `peaks` is as many hashes as a tree of that size has. */
  static restore(size: i64, peaks: Span): Frontier | null {
    if (size < 0 || peaks.length !== <i32>popcnt(size) * DIGEST_BYTES) return null;
    const frontier = new Frontier();
    frontier.size = size;
    memory.copy(frontier.peaks, peaks.start, peaks.length);
    return frontier;
  }

  get count(): i32 {
    return <i32>popcnt(this.size);
  }

  /** The largest subtree comes first, and the peaks are adjacent in memory. */
  peak(index: i32): usize {
    return this.peaks + index * DIGEST_BYTES;
  }

  append(leaf: usize): void {
    let top = this.peak(this.count);
    copyHash(leaf, top);
    // Each carry in the size joins two subtrees of one height.
    for (let carries = ctz(~this.size); carries > 0; carries--) {
      top -= DIGEST_BYTES;
      sha256Range(NODE_PREFIX, top, 2 * DIGEST_BYTES, top);
    }
    this.size++;
  }

  root(out: usize): void {
    if (this.size === 0) sha256Range(NO_PREFIX, out, 0, out);
    else copyHash(this.peak(this.count - 1), out);
    for (let i = this.count - 2; i >= 0; i--) nodeHash(this.peak(i), out, out);
  }
}
