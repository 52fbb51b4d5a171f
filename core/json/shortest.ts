// Double to decimal: the fewest digits that read back as the same double, and of those the closest, as ECMAScript asks.
// The method is Giulietti's Schubfach. Scaled by the right power of ten, the interval that rounds to the double holds
// at least one integer and at most one multiple of ten, so there are only four candidates.
import { Decimal } from './decimal';
import { MIN_BINARY_EXPONENT } from './nearest';
import { binaryExponentOf, multiplyHigh, powerOfTen } from './powers';

const LEADING_BIT: u64 = 0x10000000000000;
// In units of 2^-22.
const LOG10_OF_TWO: i32 = 1262611;
const LOG10_OF_FOUR_THIRDS: i32 = 524031;

/** Sets the significand, which may end in zeros, and the exponent. `magnitude` is finite and above zero. */
export function setShortest(decimal: Decimal, magnitude: f64): void {
  const bits = reinterpret<u64>(magnitude);
  const field = <i32>(bits >> 52);
  const fraction = bits & (LEADING_BIT - 1);
  const twos = max(field - 1, 0) + MIN_BINARY_EXPONENT;
  const quarters = (field === 0 ? fraction : fraction | LEADING_BIT) << 2;
  // At a power of two, the double below is half as far away as the one above.
  const isLopsided = fraction === 0 && field > 1;

  const tens = (twos * LOG10_OF_TWO - (isLopsided ? LOG10_OF_FOUR_THIRDS : 0)) >> 22;
  const power = powerOfTen(-tens);
  const shift = twos + binaryExponentOf(-tens) + 1;
  // These three are in quarters of 10^tens. The ends of the interval belong to it only if the double is even.
  const value = scale(quarters << shift, power);
  const lowest = scale((quarters - 2 + <u64>isLopsided) << shift, power) + (bits & 1);
  const highest = scale((quarters + 2) << shift, power) - (bits & 1);

  decimal.exponent = tens;
  decimal.significand = choose(value, lowest, highest);
}

function choose(value: u64, lowest: u64, highest: u64): u64 {
  const below = value >> 2;
  const roundBelow = (below / 10) * 10;
  if (roundBelow << 2 >= lowest) return roundBelow;
  if ((roundBelow + 10) << 2 <= highest) return roundBelow + 10;
  if (below << 2 < lowest) return below + 1;
  if ((below + 1) << 2 > highest) return below;
  // Both neighbours read back: take the closer, or the even one.
  return below + <u64>((value & 3) + (below & 1) > 2);
}

/** The top word of the product with the power rounded up, made odd if inexact so that comparisons stay exact. */
function scale(factor: u64, power: usize): u64 {
  const high = load<u64>(power, 8);
  const carried = inline.always(multiplyHigh(factor, load<u64>(power) + 1));
  const middle = factor * high + carried;
  return (inline.always(multiplyHigh(factor, high)) + <u64>(middle < carried)) | <u64>(middle > 1);
}
