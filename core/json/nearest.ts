// Decimal to double, correctly rounded. One multiplication by a power of ten settles nearly every case, as in the
// method of Eisel and Lemire. A product too close to a midpoint is settled by exact arithmetic.
import { Decimal, POINT, ZERO } from './decimal';
import { NATURAL_BYTES, Natural } from './natural';
import { binaryExponentOf, MIN_POWER, multiplyHigh, powerOfTen } from './powers';

/** The smallest double is 2 to this power. */
export const MIN_BINARY_EXPONENT: i32 = -1074;

const INFINITY_BITS: u64 = 0x7ff0000000000000;
/** No midpoint between two doubles has more than 768 significant digits, so later ones can only break a tie. */
const MAX_TAIL_DIGITS: i32 = 770;

const decimalScratch = memory.data(NATURAL_BYTES, 4);
const midpointScratch = memory.data(NATURAL_BYTES, 4);

/** Ties go to even, and what is too large to infinity. Zero is never negative, as in the canonical form. */
export function nearestDouble(decimal: Decimal): f64 {
  const bits = magnitudeBits(decimal);
  return reinterpret<f64>(decimal.negative && bits !== 0 ? bits | ((<u64>1) << 63) : bits);
}

function magnitudeBits(decimal: Decimal): u64 {
  const power = decimal.exponent;
  if (decimal.significand === 0 || power < MIN_POWER) return 0;
  if (power > 308) return INFINITY_BITS;

  // The magnitude is in [product, product + error) × 2^unit. Cutting the power and the product loses under 1 each;
  // a tail is worth under 1 in the significand, which was shifted by at most 4 bits.
  const padding = clz(decimal.significand);
  const padded = decimal.significand << padding;
  const product = inline.always(multiplyHigh(padded, load<u64>(powerOfTen(power), 8)));
  const error: u64 = decimal.tail === decimal.tailEnd ? 2 : 18;
  const unit = binaryExponentOf(power) + 1 - <i32>padding;

  const dropped = max(11 - <i32>clz(product), MIN_BINARY_EXPONENT - unit);
  if (dropped > 64) return 0;
  const half = (<u64>1) << (dropped - 1);
  const below = (product >> (dropped - 1)) >> 1;
  const rest = product & ((half << 1) - 1);
  let roundsUp = rest > half;
  if (half - rest < error) {
    const side = compareWithMidpoint(decimal, (below << 1) + 1, unit + dropped - 1);
    roundsUp = side > 0 || (side === 0 && (below & 1) !== 0);
  }
  // The leading bit of a normal significand, and any carry from rounding, add to the exponent field.
  const bits = ((<u64>(unit + dropped - MIN_BINARY_EXPONENT)) << 52) + below + <u64>roundsUp;
  return min(bits, INFINITY_BITS);
}

/** The sign of the decimal's magnitude less `odd` × 2^`twos`. */
function compareWithMidpoint(decimal: Decimal, odd: u64, twos: i32): i32 {
  const value = changetype<Natural>(decimalScratch).set(decimal.significand);
  let power = decimal.exponent;
  let hasMore = false;
  for (let at = decimal.tail; at < decimal.tailEnd && !hasMore; at++) {
    const character = <u32>load<u8>(at);
    if (character === POINT) continue;
    if (decimal.exponent - power < MAX_TAIL_DIGITS) {
      value.multiplyAdd(10, character - ZERO);
      power--;
    } else {
      hasMore = character !== ZERO;
    }
  }
  // Each factor goes to the side where its exponent is positive.
  const midpoint = changetype<Natural>(midpointScratch).set(odd);
  value.multiplyByPower(5, power);
  midpoint.multiplyByPower(5, -power);
  value.multiplyByPower(2, power - twos);
  midpoint.multiplyByPower(2, twos - power);
  const side = value.compare(midpoint);
  return side !== 0 ? side : <i32>hasMore;
}
