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

/** A multiple of ten if one reads back. Otherwise the closer neighbour that does, and on a tie the even one. */
function choose(value: u64, lowest: u64, highest: u64): u64 {
  const below = value >> 2;
  const roundBelow = (below / 10) * 10;
  // Which case holds is as good as random, so selecting is faster than branching.
  const aboveIsCloser = (value & 3) + (below & 1) > 2;
  const takesAbove = select<bool>(
    true,
    select<bool>(aboveIsCloser, false, (below + 1) << 2 <= highest),
    below << 2 < lowest,
  );
  const unlessRoundBelow = select<u64>(roundBelow + 10, below + <u64>takesAbove, (roundBelow + 10) << 2 <= highest);
  return select<u64>(roundBelow, unlessRoundBelow, roundBelow << 2 >= lowest);
}

/** The top word of the product with the power rounded up, made odd if inexact so that comparisons stay exact. */
function scale(factor: u64, power: usize): u64 {
  const high = load<u64>(power, 8);
  const carried = inline.always(multiplyHigh(factor, load<u64>(power) + 1));
  const middle = factor * high + carried;
  return (inline.always(multiplyHigh(factor, high)) + <u64>(middle < carried)) | <u64>(middle > 1);
}

/**
 * Whether a decimal in the normal range is what `setShortest` would give for its nearest double, as it is in most
 * texts that a program wrote. One multiplication shows that, but for close cases, which give false.
 */
export function isSurelyShortest(decimal: Decimal): bool {
  const significand = decimal.significand;
  if (significand >= 100_000_000_000_000_000) return false;
  const power = load<u64>(powerOfTen(decimal.exponent), 8);
  const padding = clz(significand);
  // All in the units of the product, which is under 2 too low. `step` is the worth of the last digit, rounded down.
  const product = inline.always(multiplyHigh(significand << padding, power));
  const step = <i64>(power >> (64 - padding));
  const dropped = 11 - clz(product);
  const half = (<i64>1) << (dropped - 1);
  const aboveDouble = <i64>(product << (64 - dropped)) >> (64 - dropped);
  // Just under a power of two, the interval that reads back reaches further up than `half`.
  if (((~product >> dropped) & (LEADING_BIT - 1)) === 0) return false;

  const distance = abs(aboveDouble) + 2;
  const lastDigit = <i64>(significand % 10);
  const isClosest = distance < half && distance << 1 < step;
  return isClosest && lastDigit * step - aboveDouble - 2 > half && (10 - lastDigit) * step + aboveDouble > half;
}
