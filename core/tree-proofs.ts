// Audit paths and consistency proofs (RFC 6962, sections 2.1.1 and 2.1.2). Both list hashes from the leaves upwards.
import { DIGEST_BYTES, Span, Writer } from './bytes';
import { copyHash, Frontier, nodeHash } from './tree';

/** Whether `path` shows that `leaf` is leaf number `index` of the tree with that size and root. */
export function checkInclusion(leaf: Span, index: u64, size: u64, path: Span, root: Span): bool {
  if (index >= size || leaf.length !== DIGEST_BYTES) return false;
  const hash = leaf.copy();
  return climb(index, size - 1, path, hash.start, 0) && hash.equals(root);
}

/** Whether `proof` shows that the new tree starts with the old one. The RFC has no proof from an empty tree. */
export function checkConsistency(oldSize: u64, newSize: u64, oldRoot: Span, newRoot: Span, proof: Span): bool {
  if (oldSize === 0 || oldSize > newSize || oldRoot.length !== DIGEST_BYTES) return false;
  if (oldSize === newSize) return proof.length === 0 && oldRoot.equals(newRoot);
  // The proof is the old tree's last peak and then its audit path. A peak that is the old root is left out.
  const peakLength = popcnt(oldSize) === 1 ? 0 : DIGEST_BYTES;
  if (proof.length < peakLength) return false;
  const oldHash = (peakLength === 0 ? oldRoot : proof.slice(0, peakLength)).copy();
  const newHash = oldHash.copy();
  const height = ctz(oldSize);
  const path = proof.slice(peakLength, proof.length);
  return (
    climb((oldSize - 1) >> height, (newSize - 1) >> height, path, newHash.start, oldHash.start) &&
    oldHash.equals(oldRoot) &&
    newHash.equals(newRoot)
  );
}

/**
 * Folds a path into `hash`, which is node number `node` on a level that ends at `last`. False if the path is too short
 * or too long. `leftOnly`, unless 0, takes only the left siblings, which gives the root of the tree ending at `node`.
 */
function climb(node: u64, last: u64, path: Span, hash: usize, leftOnly: usize): bool {
  let sibling = path.start;
  for (; last > 0; node >>= 1, last >>= 1) {
    if ((node ^ 1) > last) continue;
    if (sibling + DIGEST_BYTES > path.end) return false;
    if ((node & 1) === 0) {
      nodeHash(hash, sibling, hash);
    } else {
      nodeHash(sibling, hash, hash);
      if (leftOnly !== 0) nodeHash(sibling, leftOnly, leftOnly);
    }
    sibling += DIGEST_BYTES;
  }
  return sibling === path.end;
}

/**
 * The audit path of a leaf in the tree that appending the hashes `leaves` to `before` would give.
 * `index` counts from the start of the whole tree, and must fall among `leaves`.
 */
export function proveInclusion(before: Frontier, leaves: Span, index: i64): Span {
  const size = before.size + leaves.length / DIGEST_BYTES;
  if (index < before.size || index >= size) unreachable();
  const path = new Writer();
  for (let height: i64 = 0; (size - 1) >> height > 0; height++) {
    const from = ((index >> height) ^ 1) << height;
    if (from >= size) continue;
    subtreeRoot(before, leaves, from, min((<i64>1) << height, size - from), path.reserve(DIGEST_BYTES));
    path.length += DIGEST_BYTES;
  }
  return path.span();
}

/** Any subtree wholly inside `before` that a path or this recursion reaches is one of its peaks. At most 63 deep. */
function subtreeRoot(before: Frontier, leaves: Span, from: i64, count: i64, out: usize): void {
  if (from + count <= before.size) {
    copyHash(before.peak(<i32>popcnt(from)), out);
  } else if (count === 1) {
    copyHash(leaves.start + <usize>(from - before.size) * DIGEST_BYTES, out);
  } else {
    const leftCount = (<i64>1) << (63 - clz(count - 1));
    const right = heap.alloc(DIGEST_BYTES);
    subtreeRoot(before, leaves, from, leftCount, out);
    subtreeRoot(before, leaves, from + leftCount, count - leftCount, right);
    nodeHash(out, right, out);
    heap.free(right);
  }
}
