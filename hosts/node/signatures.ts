import { createPublicKey, type KeyObject, type VerifyKeyObjectInput, verify } from 'node:crypto';
import type { Claim } from '../portable/signatures.js';
import { cachedByKey } from '../portable/signatures-keys.js';

// OpenSSL imports a JWK many times faster than it parses DER.
const importKey = cachedByKey((key) =>
  createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(key).toString('base64url') } }),
);

/** On this thread: the quickest way to check one signature. */
export function checkNow({ key, message, signature }: Claim): boolean {
  return verify(null, message, importKey(key), signature);
}

export function verifyInPool(
  digest: string | null,
  message: Uint8Array,
  key: KeyObject | VerifyKeyObjectInput,
  signature: Uint8Array,
): Promise<boolean> {
  return new Promise((resolve, reject) => {
    verify(digest, message, key, signature, (error, valid) => (error ? reject(error) : resolve(valid)));
  });
}

/** In libuv's thread pool: the quickest way to check many. */
export function checkInPool({ key, message, signature }: Claim): Promise<boolean> {
  return verifyInPool(null, message, importKey(key), signature);
}
