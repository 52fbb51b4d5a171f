// SHA-256 of four messages at once, one in each lane of a vector.
import { DIGEST_BYTES, Span, Writer } from './bytes';
import { BLOCK_BYTES, digestHex, INITIAL_STATE, LENGTH_BYTES, paddedWords, ROUND_CONSTANTS } from './sha256';

export const LANES: i32 = 4;
const ROUNDS: usize = 64;

/** Each word of these is a vector, with one lane for each message. */
const state = memory.data(8 * 16, 16);
const schedule = memory.data(<i32>ROUNDS * 16, 16);
const digest = memory.data(DIGEST_BYTES + 8, 16);

/** The digest of each of up to four messages, as `digestHex` gives it. */
export function digestEach(messages: Span[]): Span[] {
  const count = messages.length;
  const digests = messages.slice();
  let longest = 0;
  let total = 0;
  for (let lane = 0; lane < count; lane++) {
    longest = max(longest, messages[lane].length);
    total += messages[lane].length;
  }
  // All lanes together take about twice as long as the longest message alone.
  if (total <= longest << 1) {
    for (let lane = 0; lane < count; lane++) digests[lane] = digestHex(messages[lane]);
    return digests;
  }
  for (let at: usize = 0; at < 32; at += 4) v128.store(at << 2, v128.load32_splat(at, INITIAL_STATE), state);
  for (let done = 0; longest - done >= -LENGTH_BYTES; done += BLOCK_BYTES) {
    for (let lane = 0; lane < count; lane++) loadBlock(unchecked(messages[lane]), done, lane << 2);
    compress();
    for (let lane = 0; lane < count; lane++) {
      const wasLastBlock = <u32>(unchecked(messages[lane]).length + LENGTH_BYTES - done) < <u32>BLOCK_BYTES;
      if (wasLastBlock) digests[lane] = digestIn(lane);
    }
  }
  return digests;
}

function digestIn(lane: usize): Span {
  for (let at: usize = 0; at < 32; at += 4) store<u32>(at, bswap(load<u32>((at + lane) << 2, state)), digest);
  return new Writer(DIGEST_BYTES << 1).hex(digest, DIGEST_BYTES).span();
}

/** A lane whose message has ended goes on with blocks that nobody reads. */
function loadBlock(message: Span, done: i32, lane: usize): void {
  const left = message.length - done;
  for (let at = 0; at < BLOCK_BYTES; at += 16) {
    const words = paddedWords(message.start + done + at, left - at);
    const row = (at << 2) + lane;
    v128.store32_lane(row, words, 0, schedule);
    v128.store32_lane(row, words, 1, schedule + 16);
    v128.store32_lane(row, words, 2, schedule + 32);
    v128.store32_lane(row, words, 3, schedule + 48);
  }
  if (left < BLOCK_BYTES - LENGTH_BYTES) store<u32>(lane, message.length << 3, schedule + 15 * 16);
}

function compress(): void {
  let a = v128.load(state);
  let b = v128.load(state, 16);
  let c = v128.load(state, 32);
  let d = v128.load(state, 48);
  let e = v128.load(state, 64);
  let f = v128.load(state, 80);
  let g = v128.load(state, 96);
  let h = v128.load(state, 112);
  for (let at: usize = 0; at < ROUNDS << 4; at += 16) {
    const word = v128.load(at, schedule);
    if (at < (ROUNDS - 16) << 4) {
      const x = v128.load(at, schedule + 16);
      const y = v128.load(at, schedule + 14 * 16);
      const sigma0 = v128.xor(inline.always(rotations(x, 7, 18)), i32x4.shr_u(x, 3));
      const sigma1 = v128.xor(inline.always(rotations(y, 17, 19)), i32x4.shr_u(y, 10));
      const sum = i32x4.add(i32x4.add(word, v128.load(at, schedule + 9 * 16)), i32x4.add(sigma0, sigma1));
      v128.store(at, sum, schedule + 16 * 16);
    }
    const choice = v128.xor(g, v128.and(e, v128.xor(f, g)));
    const addend = i32x4.add(i32x4.add(h, word), v128.load32_splat(at >> 2, ROUND_CONSTANTS));
    const t1 = i32x4.add(
      i32x4.add(addend, choice),
      v128.xor(inline.always(rotations(e, 6, 11)), inline.always(rotated(e, 25))),
    );
    const majority = v128.xor(b, v128.and(v128.xor(a, b), v128.xor(b, c)));
    const t2 = i32x4.add(majority, v128.xor(inline.always(rotations(a, 2, 13)), inline.always(rotated(a, 22))));
    h = g;
    g = f;
    f = e;
    e = i32x4.add(d, t1);
    d = c;
    c = b;
    b = a;
    a = i32x4.add(t1, t2);
  }
  addToState(0, a);
  addToState(16, b);
  addToState(32, c);
  addToState(48, d);
  addToState(64, e);
  addToState(80, f);
  addToState(96, g);
  addToState(112, h);
}

function addToState(at: usize, words: v128): void {
  v128.store(at, i32x4.add(v128.load(at, state), words), state);
}

function rotated(words: v128, bits: i32): v128 {
  return v128.or(i32x4.shr_u(words, bits), i32x4.shl(words, 32 - bits));
}

function rotations(words: v128, first: i32, second: i32): v128 {
  return v128.xor(inline.always(rotated(words, first)), inline.always(rotated(words, second)));
}
