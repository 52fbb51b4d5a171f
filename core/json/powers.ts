// Powers of ten as binary fractions. Each is worked out when first needed: as data they would add 10 KB to the module.
import { NATURAL_BYTES, Natural } from './natural';

/** Any significand times a lower power rounds to zero. */
export const MIN_POWER: i32 = -342;
/** Printing the smallest double needs this one. */
const MAX_POWER: i32 = 324;

const table = memory.data((MAX_POWER - MIN_POWER + 1) * 16, 16);
const scratch = memory.data(NATURAL_BYTES, 4);

/** The address of the leading 128 bits of 10^`power`, rounded down, low word first. */
export function powerOfTen(power: i32): usize {
  const entry = table + ((power - MIN_POWER) << 4);
  if (load<u64>(entry, 8) === 0) fill(entry, power);
  return entry;
}

function fill(entry: usize, power: i32): void {
  // Factors of two leave the leading bits alone. Each division by five uses up less than three of them.
  const value = changetype<Natural>(scratch).set(1);
  value.multiplyByPower(2, 128 + 3 * max(-power, 0));
  value.multiplyByPower(5, power);
  for (let i = power; i < 0; i++) value.divide(5);
  value.storeLeadingBits(entry);
}

/** floor(log2(10^`power`)), exact for every power in the table. */
export function binaryExponentOf(power: i32): i32 {
  return (power * 1741647) >> 19;
}

/** The upper 64 bits of the product. */
export function multiplyHigh(left: u64, right: u64): u64 {
  const leftLow = left & 0xffffffff;
  const rightLow = right & 0xffffffff;
  const cross = (left >> 32) * rightLow + ((leftLow * rightLow) >> 32);
  const middle = leftLow * (right >> 32) + (cross & 0xffffffff);
  return (left >> 32) * (right >> 32) + (cross >> 32) + (middle >> 32);
}
