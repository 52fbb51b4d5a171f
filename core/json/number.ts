// The canonical text of a number (RFC 8785, section 3.2.2.3, which is ECMAScript's Number::toString).
import { MINUS, POINT, readDecimal, ZERO } from './decimal';
import { nearestDouble } from './nearest';
import { setShortest } from './shortest';

/** A sign, `0.`, five zeros and seventeen digits. */
export const MAX_NUMBER_BYTES: i32 = 25;

const EIGHT_ZEROS: u64 = 0x3030303030303030;

/** Seventeen digits, then room to read whole vectors. */
const digitScratch = memory.data(64, 16);

/** Rewrites the checked text of a finite number, and gives the end of the result. It may write SLACK bytes more. */
export function printNumber(start: usize, end: usize, target: usize): usize {
  const decimal = readDecimal(start, end);
  // Up to EXACT_DIGITS digits, away from the subnormal range, need no conversion.
  if (decimal.significand === 0 || decimal.significand >= 1_000_000_000_000_000 || decimal.exponent < -307) {
    const magnitude = abs(nearestDouble(decimal));
    if (magnitude === 0) {
      store<u8>(target, ZERO);
      return target + 1;
    }
    setShortest(decimal, magnitude);
  }
  store<u8>(target, MINUS);
  return printMagnitude(decimal.significand, decimal.exponent, target + <usize>decimal.negative);
}

/** `significand` is in [1, 10^17). */
function printMagnitude(significand: u64, exponent: i32, target: usize): usize {
  const upper = <u32>(significand / 100_000_000);
  const top = upper / 100_000_000;
  const middle = inline.always(spreadDigits(upper - top * 100_000_000));
  const bottom = inline.always(spreadDigits(<u32>(significand - <u64>upper * 100_000_000)));
  store<u8>(digitScratch, top + ZERO);
  store<u64>(digitScratch, middle + EIGHT_ZEROS, 1);
  store<u64>(digitScratch, bottom + EIGHT_ZEROS, 9);
  const leadingZeros = select<i32>(0, 1 + (<i32>(middle !== 0 ? ctz(middle) : 64 + ctz(bottom)) >> 3), top !== 0);
  const trailingZeros = <i32>(bottom !== 0 ? clz(bottom) : 64 + clz(middle)) >> 3;
  const width = 17 - leadingZeros;
  return layOut(digitScratch + leadingZeros, width - trailingZeros, width + exponent, target);
}

/** The eight digits of `value`, one in each byte, the first in the lowest. Each step divides all its lanes at once. */
function spreadDigits(value: u32): u64 {
  const fours = <u64>(value / 10000) | ((<u64>(value % 10000)) << 32);
  const hundreds = ((fours * 5243) >> 19) & 0x0000007f0000007f;
  const pairs = hundreds | ((fours - hundreds * 100) << 16);
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((pairs - tens * 10) << 8);
}

/** The value is 0.`digits` × 10^`point`. */
function layOut(digits: usize, count: i32, point: i32, target: usize): usize {
  if (point > -6 && point <= 0) {
    store<u64>(target, EIGHT_ZEROS);
    store<u8>(target, POINT, 1);
    copyDigits(target + 2 - point, digits);
    return target + 2 - point + count;
  }
  const needsExponent = point <= 0 || point > 21;
  const whole = needsExponent ? 1 : point;
  copyDigits(target, digits);
  let end = target + count;
  if (count > whole) {
    store<u8>(target + whole, POINT);
    v128.store(target + whole + 1, v128.load(digits + whole));
    end++;
  }
  for (; end < target + whole; end++) store<u8>(end, ZERO);
  return needsExponent ? printExponent(point - 1, end) : end;
}

function copyDigits(target: usize, digits: usize): void {
  v128.store(target, v128.load(digits));
  store<u8>(target, load<u8>(digits, 16), 16);
}

function printExponent(exponent: i32, target: usize): usize {
  store<u8>(target, 0x65);
  store<u8>(target, exponent < 0 ? MINUS : 0x2b, 1);
  const size = <u32>abs(exponent);
  let at = target + 2;
  if (size >= 100) store<u8>(at++, ZERO + size / 100);
  if (size >= 10) store<u8>(at++, ZERO + ((size / 10) % 10));
  store<u8>(at, ZERO + (size % 10));
  return at + 1;
}
