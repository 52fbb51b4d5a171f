// Values to the canonical JSON of the specification and back. Its integers have no size limit, so they may be bigints.
import { randomUUID } from 'node:crypto';
import { fromUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import { sha256Hex } from '../digest.js';
import { dispatchCore } from './checker.js';

/** Stands for a bigint while the platform's JSON handles the rest. No input can know it. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
const ESCAPE_QUOTE_OR_LONG_INTEGER = /\\.|"|-?\d{16,}/g;

function markIntegers(name: string, value: unknown): unknown {
  if (typeof value === 'bigint') return MARK + value;
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return value;
  const advice = 'Use a smaller unit, a bigint or a string';
  throw new ForewritError('floating_point_not_allowed', `${JSON.stringify(name)} is not an exact integer. ${advice}`);
}

export function canonicalBytes(value: unknown): Uint8Array {
  const text = JSON.stringify(value, markIntegers).replace(MARKED, '$1');
  return dispatchCore().run('canonicalize_dispatch', text)[0].slice();
}

/** The digest that the formats give to a value, such as the state of a resource. */
export const digestOf = (value: unknown): string => sha256Hex(canonicalBytes(value));

/** An integer that a number would round becomes a bigint. */
export function parseDocument<Value>(document: Uint8Array | string): Value {
  const text = typeof document === 'string' ? document : fromUtf8(document);
  let quoted = false;
  const marked = text.replace(ESCAPE_QUOTE_OR_LONG_INTEGER, (token) => {
    if (token === '"') quoted = !quoted;
    return quoted || token.length < 16 || Number.isSafeInteger(Number(token)) ? token : `"${MARK}${token}"`;
  });
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_, value) =>
    typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}
