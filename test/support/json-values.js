// Seeded JSON values, and the many ways to write each of them.
const CHARACTERS = [
  ...'abcxyz019 _/"\\\b\f\n\r\t\0\v\x1f\x7f\x80é\u0301\u07ff\u0800日\u2028\ud7ff\ue000\ufeff\ufffd\uffff\u{10000}😀\u{10ffff}',
];
const PREFIXES = ['', '', '', 'seven__', 'a shared prefix'];

export function randomString(random) {
  const alphabet = random.chance(0.5) ? CHARACTERS : CHARACTERS.slice(0, 10);
  const length = random.below(random.pick([3, 3, 8, 50]));
  return random.pick(PREFIXES) + Array.from({ length }, () => random.pick(alphabet)).join('');
}

export function randomValue(random, depth = 3) {
  const count = () => ({ length: random.below(random.pick([3, 6, depth === 1 ? 30 : 6])) });
  switch (random.below(depth > 0 ? 8 : 4)) {
    case 0:
      return random.pick([null, true, false]);
    case 1:
      return random.below(2000) - 1000;
    case 2:
      return (random.uint32() - 2 ** 31) * 10 ** (random.below(50) - 30);
    case 3:
      return randomString(random);
    case 4:
      return Array.from(count(), () => randomValue(random, depth - 1));
    default:
      return Object.fromEntries(Array.from(count(), () => [randomString(random), randomValue(random, depth - 1)]));
  }
}

/** Writes a value, departing from the canonical form at each opportunity with probability `oddness`. */
export function spell(random, value, oddness) {
  const odd = () => random.chance(oddness);
  const space = () => (odd() ? random.pick([' ', '\n', '\r\n', '\t', '    ']) : '');
  const escapeUnit = (unit) => {
    const hex = unit.charCodeAt(0).toString(16).padStart(4, '0');
    return unit === '/' ? '\\/' : `\\u${random.chance(0.5) ? hex : hex.toUpperCase()}`;
  };
  const character = (text) => (odd() ? text.split('').map(escapeUnit).join('') : JSON.stringify(text).slice(1, -1));
  const bare = (item) => {
    if (typeof item === 'string') return `"${[...item].map(character).join('')}"`;
    if (typeof item === 'number' && odd()) return item.toExponential(random.pick([undefined, 20]));
    if (item === null || typeof item !== 'object') return JSON.stringify(item);
    if (Array.isArray(item)) return `[${item.map(padded).join() || space()}]`;
    const keys = odd() ? Object.keys(item) : Object.keys(item).sort();
    return `{${keys.map((key) => `${padded(key)}:${padded(item[key])}`).join() || space()}}`;
  };
  const padded = (item) => space() + bare(item) + space();
  return padded(value);
}
