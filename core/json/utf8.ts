// UTF-8 validation (RFC 3629, section 4), sixteen bytes at a time.
import { Span } from '../bytes';

/** The offset of the first byte that cannot be where it is (the length, if a character is cut short), or -1. */
export function findInvalidUtf8(text: Span): i32 {
  const start = text.start;
  const length = text.length;
  let previous = i8x16.splat(0);
  // Bytes past the end count as zeros, and at least one is looked at, so that a cut character shows.
  for (let i = 0; i <= length; i += 16) {
    let chunk = v128.load(start + i);
    if (length - i < 16) {
      const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
      chunk = v128.and(chunk, i8x16.lt_s(lanes, i8x16.splat(<i8>(length - i))));
    }
    if (i8x16.bitmask(v128.or(chunk, previous)) !== 0) {
      const faults = inline.always(faultyLanes(previous, chunk));
      if (faults !== 0) return i + ctz(faults);
    }
    previous = chunk;
  }
  return -1;
}

function faultyLanes(previous: v128, chunk: v128): i32 {
  const back1 = i8x16.shuffle(previous, chunk, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
  const back2 = i8x16.shuffle(previous, chunk, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29);
  const back3 = i8x16.shuffle(previous, chunk, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28);
  // Only the top bit of each lane matters from here on.
  const mustContinue = v128.or(atLeast(back1, 0xc0), v128.or(atLeast(back2, 0xe0), atLeast(back3, 0xf0)));
  const continues = v128.andnot(chunk, atLeast(chunk, 0xc0));
  const neverLeads = v128.or(atLeast(chunk, 0xf5), equal(v128.or(chunk, i8x16.splat(1)), 0xc1));
  // After E0 and F0 a low second byte is overlong. After ED a high one is a surrogate, and after F4 beyond U+10FFFF.
  const badOfThree = v128.bitselect(equal(back1, 0xed), equal(back1, 0xe0), atLeast(chunk, 0xa0));
  const badOfFour = v128.bitselect(equal(back1, 0xf4), equal(back1, 0xf0), atLeast(chunk, 0x90));
  const badByte = v128.or(neverLeads, v128.or(badOfThree, badOfFour));
  return i8x16.bitmask(v128.or(v128.xor(mustContinue, continues), badByte));
}

/** Sets the top bit of the lanes that reach `bound`, which is above 0x80. */
function atLeast(bytes: v128, bound: u32): v128 {
  return i8x16.sub_sat_u(bytes, i8x16.splat(<i8>(bound - 0x80)));
}

function equal(bytes: v128, byte: u32): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>byte));
}
