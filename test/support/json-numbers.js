// Seeded number texts, each family aimed at a different part of the conversion.
const view = new DataView(new ArrayBuffer(8));

export function doubleOf(bits) {
  view.setBigUint64(0, bits);
  return view.getFloat64(0);
}

const randomBits = (random, field = random.below(2047)) =>
  (BigInt(field) << 52n) | (BigInt(random.below(1 << 20)) << 32n) | BigInt(random.uint32());

const digits = (random, count) =>
  Array.from({ length: count }, (_, i) => (i ? random.below(10) : 1 + random.below(9))).join('');

/** The exact midpoint between a double and the next, as [digits, power of ten]. */
export function midpointAbove(bits) {
  const field = bits >> 52n;
  const odd = 2n * (field ? (bits % 2n ** 52n) + 2n ** 52n : bits) + 1n;
  const twos = (field || 1n) - 1076n;
  return twos >= 0n ? [odd << twos, 0n] : [odd * 5n ** -twos, twos];
}

/** Writes `text` × 10^`power` with the point at a random place. */
function placePoint(random, text, power) {
  const whole = 1 + random.below(text.length);
  const fraction = whole < text.length ? `.${text.slice(whole)}` : '';
  return `${text.slice(0, whole)}${fraction}${random.pick(['e', 'E'])}${Number(power) + text.length - whole}`;
}

export const numberFamilies = {
  'bit patterns': (random) => doubleOf(randomBits(random) | (BigInt(random.below(2)) << 63n)).toExponential(),
  'doubles with spare digits': (random) => doubleOf(randomBits(random)).toExponential(16 + random.below(10)),
  subnormals: (random) => doubleOf(randomBits(random, 0) >> BigInt(random.below(52))).toExponential(random.below(20)),
  'doubles with few bits': (random) => (random.uint32() * 2 ** (random.below(140) - 70)).toExponential(20),
  'decimals of any size': (random) => placePoint(random, digits(random, 1 + random.below(24)), random.below(660) - 350),
  'decimals without an exponent': (random) => {
    const whole = random.chance(0.4) ? '0' : digits(random, 1 + random.below(random.pick([4, 23])));
    const zeros = '0'.repeat(random.chance(0.5) ? 0 : random.below(9));
    return `${random.pick(['', '-'])}${whole}.${zeros}${digits(random, 1 + random.below(18))}`;
  },
  'fractions next to the shortest form': (random) => {
    const edge = (BigInt(1010 + random.below(66)) << 52n) + BigInt(random.below(7) - 3);
    const value = doubleOf(random.chance(0.2) ? edge : randomBits(random, 1010 + random.below(66)));
    const text = value.toPrecision(16 + random.below(2));
    return text.includes('.') ? text.slice(0, -1) + (random.chance(0.5) ? text.at(-1) : random.below(10)) : `${text}.0`;
  },
  'midpoints and their neighbours': (random) => {
    const field = random.pick([0, 1, 1070 + random.below(20), random.below(2047), random.below(2047)]);
    const [midpoint, power] = midpointAbove(randomBits(random, field));
    const extra = BigInt(random.pick([0, 0, 1, 30, 900]));
    return placePoint(random, String(midpoint * 10n ** extra + BigInt(random.below(3) - 1)), power - extra);
  },
  'midpoints cut short': (random) => {
    const [midpoint, power] = midpointAbove(randomBits(random));
    const text = String(midpoint);
    const kept = text.slice(0, 17 + random.below(8));
    return placePoint(
      random,
      String(BigInt(kept) + BigInt(random.below(2))),
      Number(power) + text.length - kept.length,
    );
  },
};
