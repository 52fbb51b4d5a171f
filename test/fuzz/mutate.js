// Seeded changes to bytes, and to parsed JSON.
import { randomValue } from '../support/json-values.js';

const PIECES = [
  ...'"{}[]\\,:.-+eE019 =\n\r\t\0é😀\ufeff',
  ...['\\u', '\\ud800', '\\udc00', '\\u0000', 'null', '1e999', '-0', '9007199254740993', '"a":0,', '\n\n', '— '],
].map((piece) => Buffer.from(piece));
const NOT_UTF8 = ['ff', 'c080', 'eda080', 'f4908080', 'e282', '80'].map((hex) => Buffer.from(hex, 'hex'));
const NUMBERS = [0, 1, 2, -1, 0.5, 64, 2 ** 31 - 1, 2 ** 31, 2 ** 32, 2 ** 32 + 1, 2 ** 53 - 1, 2 ** 53, 1e21, 1e300];
const OTHERS = [null, true, false, '', '0'.repeat(64), 'a'.repeat(129), '__proto__', '"', '\n', [], {}, [[]], [null]];

export function mutateBytes(random, original) {
  let bytes = Buffer.from(original);
  for (let edits = random.pick([1, 1, 1, 2, 4]); edits > 0; edits--) {
    const at = random.below(bytes.length + 1);
    const from = random.below(bytes.length + 1);
    const [removed, inserted] = random.pick([
      [1, Buffer.of(bytes[at] ^ (1 << random.below(8)))],
      [random.below(2), random.pick(PIECES)],
      [random.below(2), random.pick(random.chance(0.5) ? PIECES : NOT_UTF8)],
      [random.pick([1, 2, 32, 64, bytes.length]), Buffer.of()],
      [random.pick([0, 32]), bytes.subarray(from, from + random.pick([1, 32, 300]))],
      [8, Buffer.alloc(8, random.pick([0, 0x7f, 0x80, 0xff]))],
    ]);
    bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
  }
  return bytes;
}

export const isContainer = (value) => typeof value === 'object' && value !== null;

/** Every [container, key] below a value, parents first. */
export const slotsOf = (value) =>
  isContainer(value) ? Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])]) : [];

function nearby(random, value) {
  if (typeof value === 'number') return random.pick([value + 1, value - 1, value + 2 ** 32, String(value)]);
  if (typeof value === 'string') return mutateBytes(random, value).toString();
  return Array.isArray(value) ? random.pick([value.toReversed(), [...value, ...value], value.slice(1)]) : [value];
}

/** Changes one member in place. `donor` lends names and values that mean something in this format. */
export function mutateValue(random, value, donor = value) {
  const [slots, lent] = [slotsOf(value), slotsOf(donor)];
  if (slots.length === 0 || lent.length === 0) return value;
  const [parent, key] = random.pick(slots);
  const [lender, name] = random.pick(lent);
  const [namesake] = random.pick([...lent.filter(([, other]) => other === key), [parent]]);
  const set = (at, item) => Object.assign(parent, { [at]: structuredClone(item) });
  random.pick([
    () => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]),
    () => set(Array.isArray(parent) ? parent.length : name, lender[name]),
    () => set(key, lender[name]),
    () => set(key, namesake[key]),
    () => set(key, nearby(random, parent[key])),
    () => set(key, nearby(random, parent[key])),
    () => set(key, random.pick(typeof parent[key] === 'number' ? NUMBERS : OTHERS)),
    () => set(key, random.chance(0.5) ? random.pick(OTHERS) : randomValue(random, 1)),
  ])();
  return value;
}

/** Undefined unless it is JSON. */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Changes the bytes, or the structure of one line that is JSON. */
export function mutateLines(random, bytes, write = JSON.stringify) {
  const lines = Buffer.from(bytes).toString('latin1').split('\n');
  const values = lines.map((line) => parsed(Buffer.from(line, 'latin1')));
  const structured = [...values.keys()].filter((index) => isContainer(values[index]));
  if (structured.length === 0 || random.chance(0.3)) return mutateBytes(random, bytes);
  const index = random.pick(structured);
  lines[index] = Buffer.from(write(mutateValue(random, values[index], values.filter(isContainer)))).toString('latin1');
  return Buffer.from(lines.join('\n'), 'latin1');
}
