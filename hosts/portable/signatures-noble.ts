// The checks that need noble, apart from the rest so that only those who use it pay for loading it.
import { etc, Point } from '@noble/ed25519';
import { sha512 } from '@noble/hashes/sha2.js';
import type { Claim } from './signatures.js';
import { cachedByKey } from './signatures-keys.js';

const GROUP_ORDER = Point.CURVE().n;

const toScalar = (littleEndian: Uint8Array): bigint => BigInt(`0x${etc.bytesToHex(littleEndian.toReversed())}`);

const decodeKey = cachedByKey((key) => {
  try {
    return Point.fromBytes(key);
  } catch {
    return undefined;
  }
});

/**
 * Requires R = [S]B - [k]A, byte for byte (RFC 8032, section 5.1.7). noble's own `verify` multiplies by the cofactor,
 * so it would accept a torsion component in R that OpenSSL refuses.
 */
export function checkWithNoble({ key, message, signature }: Claim): boolean {
  const A = decodeKey(key);
  const R = signature.subarray(0, 32);
  const S = toScalar(signature.subarray(32));
  if (!A || S >= GROUP_ORDER) return false;
  const k = toScalar(sha512.create().update(R).update(key).update(message).digest()) % GROUP_ORDER;
  return Point.BASE.multiplyUnsafe(S).subtract(A.multiplyUnsafe(k)).toHex() === etc.bytesToHex(R);
}

/** Whether the key is a point in the prime-order subgroup. No other key may be activated. */
export const isTorsionFree: (key: Uint8Array) => boolean = cachedByKey(
  (key) => decodeKey(key)?.isTorsionFree() ?? false,
);
