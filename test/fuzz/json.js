// Both profiles of JSON, against V8's parser and other writers.
import { equal } from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import canonicalize from 'canonicalize';
import { core, textOf } from '../support/json-core.js';
import { randomValue, spell } from '../support/json-values.js';
import { isContainer, mutateBytes, parsed, slotsOf } from './mutate.js';

const TOKENS = /"(?:[^"\\]|\\.)*"|[-\d][-+.\deE]*|:/gs;
const isInteger = (token) => /^-?\d+$/.test(token);

function textFor(random, rewrite) {
  const value = JSON.parse(JSON.stringify(randomValue(random, random.below(4))), rewrite);
  const text = spell(random, value, random.pick([0, 0.02, 0.3]));
  return random.chance(0.2) ? Buffer.from(text) : mutateBytes(random, text);
}

/** What V8 reads, unless the text has what both profiles refuse and V8 lets by: bad UTF-8, half a pair, a key twice. */
function readStrictly(bytes) {
  const value = isUtf8(bytes) ? parsed(bytes) : undefined;
  if (value === undefined) return undefined;
  const tokens = String(bytes).match(TOKENS) ?? [];
  const members = slotsOf(value).filter(([parent]) => !Array.isArray(parent));
  if (tokens.filter((token) => token === ':').length !== members.length) return undefined;
  if (tokens.some((token) => token[0] === '"' && !JSON.parse(token).isWellFormed())) return undefined;
  return { value, numbers: tokens.filter((token) => /^[-\d]/.test(token)) };
}

function compare(name, bytes, expected, refusals) {
  let found;
  try {
    found = textOf(core.run(name, bytes)[0]);
  } catch (error) {
    if (!refusals.includes(error.code)) throw error;
  }
  equal(found, expected, `${bytes.toString('hex')} gave ${found}, not ${expected}`);
  if (found !== undefined) equal(textOf(core.run(name, found)[0]), found);
  return found !== undefined;
}

const keepsItsValue = (token) =>
  Number.isFinite(Number(token)) && (!isInteger(token) || token === '-0' || String(Number(token)) === token);

export function json(random) {
  const bytes = textFor(random);
  const read = readStrictly(bytes);
  const expected = read?.numbers.every(keepsItsValue) ? canonicalize(read.value) : undefined;
  return compare('canonicalize', bytes, expected, ['JSON-INVALID']);
}

/** The form of approval bundles, without its final line feed. */
export function dispatchForm(value, scalar = JSON.stringify) {
  if (!isContainer(value)) return scalar(value);
  if (Array.isArray(value)) return `[${value.map((item) => dispatchForm(item, scalar))}]`;
  const keys = Object.keys(value).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return `{${keys.map((key) => `${JSON.stringify(key)}:${dispatchForm(value[key], scalar)}`)}}`;
}

/** Integers of any length keep their digits, so V8 is given each one's index in its place. */
export function dispatchFormOf(bytes) {
  const read = readStrictly(bytes);
  if (!read?.numbers.every(isInteger)) return undefined;
  let count = 0;
  const value = JSON.parse(String(bytes).replace(TOKENS, (token) => (isInteger(token) ? count++ : token)));
  const scalar = (item) => (typeof item === 'number' ? String(BigInt(read.numbers[item])) : JSON.stringify(item));
  return `${dispatchForm(value, scalar)}\n`;
}

export function dispatchJson(random) {
  const bytes = textFor(random, (_, value) => (typeof value === 'number' ? Math.trunc(value % 1e20) : value));
  const refusals = ['artifact_json_invalid', 'floating_point_not_allowed'];
  return compare('canonicalize_dispatch', bytes, dispatchFormOf(bytes), refusals);
}
