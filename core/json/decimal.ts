// The text of a number, reduced to a significand and a power of ten.

export const MINUS: u32 = 0x2d;
export const POINT: u32 = 0x2e;
export const ZERO: u32 = 0x30;

/** No two decimals of this many digits share a normal double, so each of them is its own shortest form. */
export const EXACT_DIGITS: i32 = 15;

const EIGHT_ZEROS: u64 = 0x3030303030303030;
/** Further than the digits of the longest text can bring an exponent back into range, and far from overflow. */
const EXPONENT_CAP: i32 = 100_000_000;

/** The magnitude is `significand` × 10^`exponent`, followed by any digits in [`tail`, `tailEnd`). */
@final
@unmanaged
export class Decimal {
  /** Below 10^19, and at least 10^18 if there is a tail. */
  significand: u64;
  exponent: i32;
  /** The digits that did not fit. The point may be among them. */
  tail: usize;
  tailEnd: usize;
  negative: bool;
}

const shared = memory.data(offsetof<Decimal>(), 8);

/** Reads a number whose grammar has been checked. The next call overwrites the result. */
export function readDecimal(start: usize, end: usize): Decimal {
  const decimal = changetype<Decimal>(shared);
  decimal.negative = <u32>load<u8>(start) === MINUS;
  let at = start + <usize>decimal.negative;
  let significand: u64 = 0;
  let point: usize = 0;
  let tail: usize = 0;
  for (; at < end; at++) {
    const digit = <u32>load<u8>(at) - ZERO;
    if (digit <= 9) {
      if (significand < 1_000_000_000_000_000_000) significand = significand * 10 + digit;
      else if (tail === 0) tail = at;
      continue;
    }
    if (digit !== POINT - ZERO) break;
    point = at;
    while (significand < 100_000_000_000 && at + 8 < end && areEightDigits(load<u64>(at, 1))) {
      significand = significand * 100_000_000 + valueOfEightDigits(load<u64>(at, 1));
      at += 8;
    }
  }
  if (point === 0) point = at;
  if (tail === 0) tail = at;
  decimal.significand = significand;
  decimal.exponent = <i32>(point - tail) + <i32>(tail > point) + (at < end ? readExponent(at + 1, end) : 0);
  decimal.tail = tail;
  decimal.tailEnd = at;
  return decimal;
}

function readExponent(start: usize, end: usize): i32 {
  const lead = <u32>load<u8>(start);
  let value = 0;
  for (let at = start + <usize>(lead < ZERO); at < end; at++) {
    value = min(value * 10 + <i32>(load<u8>(at) & 15), EXPONENT_CAP);
  }
  return lead === MINUS ? -value : value;
}

/** Among the characters of a number, only the digits have bit 4 set. */
function areEightDigits(word: u64): bool {
  return (~word & 0x1010101010101010) === 0;
}

/** Joins neighbours into pairs, the pairs into fours, and the fours into one value. */
function valueOfEightDigits(word: u64): u64 {
  const digits = word - EIGHT_ZEROS;
  const pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
  return (fours * 10000 + (fours >> 32)) & 0xffffffff;
}
