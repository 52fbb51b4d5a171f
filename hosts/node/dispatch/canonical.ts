// Values to the canonical JSON of the specification and back. Its integers have no size limit, so they may be bigints.
import { fromUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import { sha256Hex } from '../digest.js';
import { dispatchCore } from './checker.js';

const MAY_HOLD_LONG_INTEGER = /(?:^|[\s:,[])-?\d{16}/;
const INTEGER = /^-?\d+$/;

function writeInteger(name: string, value: unknown): unknown {
  if (typeof value === 'bigint') return JSON.rawJSON(String(value));
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return value;
  const advice = 'Use a smaller unit, a bigint or a string';
  throw new ForewritError('floating_point_not_allowed', `${JSON.stringify(name)} is not an exact integer. ${advice}`);
}

function readInteger(_: string, value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return INTEGER.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
}

export function canonicalBytes(value: unknown): Uint8Array {
  return dispatchCore().run('canonicalize_dispatch', JSON.stringify(value, writeInteger))[0].slice();
}

/** The digest that the formats give to a value, such as the state of a resource. */
export const digestOf = (value: unknown): string => sha256Hex(canonicalBytes(value));

/** An integer that a number would round becomes a bigint. */
export function parseDocument<Value>(document: Uint8Array | string): Value {
  const text = typeof document === 'string' ? document : fromUtf8(document);
  return JSON.parse(text, MAY_HOLD_LONG_INTEGER.test(text) ? readInteger : undefined);
}
