// SHA-256 (FIPS 180-4). The message schedule runs in vectors, four words at a time, beside the scalar rounds.
import { DIGEST_BYTES, Span, Writer } from './bytes';

export const BLOCK_BYTES: i32 = 64;
export const LENGTH_BYTES: i32 = 8;
export const NO_PREFIX: i32 = -1;

export const INITIAL_STATE = memory.data<u32>(
  [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19],
  16,
);

export const ROUND_CONSTANTS = memory.data<u32>(
  [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98,
    0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
    0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8,
    0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
    0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819,
    0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
    0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
    0xc67178f2,
  ],
  16,
);

const state = memory.data(DIGEST_BYTES, 16);
/** Each round's schedule word plus its constant. */
const addends = memory.data(256, 16);

export function sha256(data: Span, out: usize): void {
  sha256Range(NO_PREFIX, data.start, data.length, out);
}

/** The digest as 64 lower-case hexadecimal characters. */
export function digestHex(data: Span): Span {
  sha256(data, state);
  return new Writer(DIGEST_BYTES << 1).hex(state, DIGEST_BYTES).span();
}

/** Allocates nothing. `prefix` is a byte or NO_PREFIX. `out` is written last, so it may overlap the message. */
export function sha256Range(prefix: i32, start: usize, length: i32, out: usize): void {
  // The message is read in place from one byte early, and the prefix replaces that byte in a register.
  if (prefix >= 0) {
    start--;
    length++;
  }
  v128.store(state, v128.load(INITIAL_STATE));
  v128.store(state, v128.load(INITIAL_STATE, 16), 16);
  for (let left = length; left >= -LENGTH_BYTES; left -= BLOCK_BYTES, start += BLOCK_BYTES) {
    let first = paddedWords(start, left);
    let last = paddedWords(start + 48, left - 48);
    if (left === length && prefix >= 0) first = i8x16.replace_lane(first, 3, <i8>prefix);
    if (left < BLOCK_BYTES - LENGTH_BYTES) last = i64x2.replace_lane(last, 1, rotl<u64>((<u64>length) << 3, 32));
    compress(first, paddedWords(start + 16, left - 16), paddedWords(start + 32, left - 32), last);
  }
  v128.store(out, swapBytes(v128.load(state)));
  v128.store(out, swapBytes(v128.load(state, 16)), 16);
}

/** Four words of the padded message, which ends `left` bytes after `address`. */
export function paddedWords(address: usize, left: i32): v128 {
  if (left < 0) return i32x4.splat(0);
  const bytes = v128.load(address);
  if (left >= 16) return swapBytes(bytes);
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const end = i8x16.splat(<i8>left);
  const marker = v128.and(i8x16.eq(lanes, end), i8x16.splat(<i8>0x80));
  return swapBytes(v128.or(v128.and(bytes, i8x16.lt_s(lanes, end)), marker));
}

function swapBytes(words: v128): v128 {
  return i8x16.shuffle(words, words, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
}

function compress(w0: v128, w1: v128, w2: v128, w3: v128): void {
  let a = load<u32>(state);
  let b = load<u32>(state, 4);
  let c = load<u32>(state, 8);
  let d = load<u32>(state, 12);
  let e = load<u32>(state, 16);
  let f = load<u32>(state, 20);
  let g = load<u32>(state, 24);
  let h = load<u32>(state, 28);
  // Eight rounds bring the names back to their places, so no variable is moved.
  for (let at: usize = 0; at < 256; at += 32) {
    v128.store(at, i32x4.add(w0, v128.load(at, ROUND_CONSTANTS)), addends);
    v128.store(at, i32x4.add(w1, v128.load(at, ROUND_CONSTANTS + 16)), addends + 16);
    const w4 = at < 192 ? inline.always(nextWords(w0, w1, w2, w3)) : w0;
    h = inline.always(t1(e, f, g, h + load<u32>(at, addends)));
    d += h;
    h += inline.always(t2(a, b, c));
    g = inline.always(t1(d, e, f, g + load<u32>(at, addends + 4)));
    c += g;
    g += inline.always(t2(h, a, b));
    f = inline.always(t1(c, d, e, f + load<u32>(at, addends + 8)));
    b += f;
    f += inline.always(t2(g, h, a));
    e = inline.always(t1(b, c, d, e + load<u32>(at, addends + 12)));
    a += e;
    e += inline.always(t2(f, g, h));
    const w5 = at < 192 ? inline.always(nextWords(w1, w2, w3, w4)) : w1;
    d = inline.always(t1(a, b, c, d + load<u32>(at, addends + 16)));
    h += d;
    d += inline.always(t2(e, f, g));
    c = inline.always(t1(h, a, b, c + load<u32>(at, addends + 20)));
    g += c;
    c += inline.always(t2(d, e, f));
    b = inline.always(t1(g, h, a, b + load<u32>(at, addends + 24)));
    f += b;
    b += inline.always(t2(c, d, e));
    a = inline.always(t1(f, g, h, a + load<u32>(at, addends + 28)));
    e += a;
    a += inline.always(t2(b, c, d));
    w0 = w2;
    w1 = w3;
    w2 = w4;
    w3 = w5;
  }
  v128.store(state, i32x4.add(v128.load(state), i32x4(a, b, c, d)));
  v128.store(state, i32x4.add(v128.load(state, 16), i32x4(e, f, g, h)), 16);
}

function t1(e: u32, f: u32, g: u32, rest: u32): u32 {
  return rest + (g ^ (e & (f ^ g))) + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25));
}

function t2(a: u32, b: u32, c: u32): u32 {
  return (b ^ ((a ^ b) & (b ^ c))) + (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22));
}

/** The four schedule words after these sixteen. The last two depend on the first two, so sigma1 takes two steps. */
function nextWords(w0: v128, w1: v128, w2: v128, w3: v128): v128 {
  let sum = i32x4.add(w0, v128.shuffle<u32>(w2, w3, 1, 2, 3, 4));
  sum = i32x4.add(sum, inline.always(sigma0(v128.shuffle<u32>(w0, w1, 1, 2, 3, 4))));
  const low = i32x4.add(sum, inline.always(sigma1(v128.shuffle<u32>(w3, w3, 2, 2, 3, 3))));
  const high = i32x4.add(sum, inline.always(sigma1(v128.shuffle<u32>(low, low, 0, 0, 1, 1))));
  return v128.shuffle<u64>(low, high, 0, 3);
}

function sigma0(words: v128): v128 {
  const right = v128.xor(v128.xor(i32x4.shr_u(words, 3), i32x4.shr_u(words, 7)), i32x4.shr_u(words, 18));
  return v128.xor(right, v128.xor(i32x4.shl(words, 25), i32x4.shl(words, 14)));
}

/** Takes words x, x, y, y, since shifting a doubled word rotates it. Gives the results for x, y, x, y. */
function sigma1(doubled: v128): v128 {
  const mixed = v128.xor(v128.xor(i64x2.shr_u(doubled, 17), i64x2.shr_u(doubled, 19)), i32x4.shr_u(doubled, 10));
  return v128.shuffle<u32>(mixed, mixed, 0, 2, 0, 2);
}
