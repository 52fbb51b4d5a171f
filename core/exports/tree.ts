// The hashing, tree and signature primitives on their own, so that vectors can run through any host.
// Inputs are binary: numbers are little-endian u64 and hashes are 32 bytes. A check answers one byte, 1 or 0.
import { answer, Input, refuse } from '../abi';
import { DIGEST_BYTES, Span, Writer } from '../bytes';
import { Claims, KEY_BYTES, SIGNATURE_BYTES } from '../ed25519';
import { sha256 as hashInto } from '../sha256';
import { Frontier } from '../tree';
import { checkConsistency, checkInclusion, proveInclusion } from '../tree-proofs';

const NUMBER_BYTES: i32 = 8;
const TWO_NUMBERS: i32 = 2 * NUMBER_BYTES;

/** Any bytes. Answers their digest. */
export function sha256(length: i32): usize {
  const digest = Span.allocate(DIGEST_BYTES);
  hashInto(new Input(length).rest(), digest.start);
  return answer(digest);
}

/** A tree's size, its peaks, then leaf hashes to append. Answers the new root and the new peaks. */
export function tree_root(length: i32): usize {
  const input = new Input(length).rest();
  const tree = readFrontier(input, 0);
  if (tree === null) return refuseLayout();
  for (let leaf = input.start + NUMBER_BYTES + tree.count * DIGEST_BYTES; leaf < input.end; leaf += DIGEST_BYTES) {
    tree.append(leaf);
  }
  const root = Span.allocate(DIGEST_BYTES);
  tree.root(root.start);
  return answer(root, new Span(tree.peak(0), tree.count * DIGEST_BYTES));
}

/** The index, in the whole tree, of an appended leaf; then the input of `tree_root`. Answers its audit path. */
export function prove_inclusion(length: i32): usize {
  const input = new Input(length).rest();
  const before = readFrontier(input, NUMBER_BYTES);
  if (before === null) return refuseLayout();
  const leaves = input.slice(TWO_NUMBERS + before.count * DIGEST_BYTES, length);
  const index = load<i64>(input.start);
  if (index < before.size || index - before.size >= leaves.length / DIGEST_BYTES) return refuseLayout();
  return answer(proveInclusion(before, leaves, index));
}

/** Index, size, leaf hash, root, then the audit path. */
export function check_inclusion(length: i32): usize {
  const input = new Input(length).rest();
  if (!holdsHashes(input, TWO_NUMBERS, 2)) return refuseLayout();
  const index = load<u64>(input.start);
  const size = load<u64>(input.start, NUMBER_BYTES);
  return answerFlag(checkInclusion(hashAt(input, 0), index, size, proofOf(input), hashAt(input, 1)));
}

/** Old size, new size, old root, new root, then the proof. */
export function check_consistency(length: i32): usize {
  const input = new Input(length).rest();
  if (!holdsHashes(input, TWO_NUMBERS, 2)) return refuseLayout();
  const oldSize = load<u64>(input.start);
  const newSize = load<u64>(input.start, NUMBER_BYTES);
  return answerFlag(checkConsistency(oldSize, newSize, hashAt(input, 0), hashAt(input, 1), proofOf(input)));
}

/** Key, signature, then the message. Answers one claim, with tag 0, for the host to check. */
export function screen_signature(length: i32): usize {
  const input = new Input(length).rest();
  const messageAt = KEY_BYTES + SIGNATURE_BYTES;
  if (length < messageAt) return refuseLayout();
  const claims = new Claims();
  if (claims.add(0, input.slice(0, KEY_BYTES), input.slice(messageAt, length), input.slice(KEY_BYTES, messageAt))) {
    return answer(claims.span());
  }
  return refuse('SIGNATURE-INVALID', Span.of('the key or signature is non-canonical or of small order'));
}

/** Null unless a size at `at` is followed by its peaks and then by leaves that keep the size below 2^63. */
function readFrontier(input: Span, at: i32): Frontier | null {
  const peaksAt = at + NUMBER_BYTES;
  if (input.length < peaksAt) return null;
  const size = load<i64>(input.start + at);
  const count = <i32>popcnt(size);
  if (!holdsHashes(input, peaksAt, count)) return null;
  const leavesAt = peaksAt + count * DIGEST_BYTES;
  if (size > i64.MAX_VALUE - (input.length - leavesAt) / DIGEST_BYTES) return null;
  return Frontier.restore(size, input.slice(peaksAt, leavesAt));
}

function holdsHashes(input: Span, from: i32, atLeast: i32): bool {
  return input.length - from >= atLeast * DIGEST_BYTES && (input.length - from) % DIGEST_BYTES === 0;
}

function hashAt(input: Span, index: i32): Span {
  return new Span(input.start + TWO_NUMBERS + index * DIGEST_BYTES, DIGEST_BYTES);
}

function proofOf(input: Span): Span {
  return input.slice(TWO_NUMBERS + 2 * DIGEST_BYTES, input.length);
}

function answerFlag(flag: bool): usize {
  return answer(new Writer(1).byte(flag ? 1 : 0).span());
}

function refuseLayout(): usize {
  return refuse('INPUT-INVALID', Span.of('a length, size or index does not fit the layout in docs/abi.md'));
}
