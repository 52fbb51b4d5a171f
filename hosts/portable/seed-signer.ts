import { etc, getPublicKey, hashes, sign } from '@noble/ed25519';
import { sha512 } from '@noble/hashes/sha2.js';
import type { Signer } from './signer.js';

/** A signer that runs on any host, from a 32-byte private seed. */
export function seedSigner(seed: Uint8Array): Signer {
  hashes.sha512 ??= sha512;
  const secret = new Uint8Array(seed);
  return { publicKey: etc.bytesToHex(getPublicKey(secret)), sign: (message) => sign(message, secret) };
}
