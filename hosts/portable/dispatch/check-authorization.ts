import { fromHex } from '../bytes.js';
import { Core } from '../core.js';
import type { CheckSignature } from '../signatures.js';
import { cachedByKey } from '../signatures-keys.js';
import { isTorsionFree } from '../signatures-noble.js';
import type { Platform } from '../trust.js';
import { type CheckFileClaim, type Files, type GateOutcome, judge, pack } from './judge.js';

export interface AuthorizationInput {
  files: Files;
  requestId: string;
  /** RFC 3339 text. */
  now: string;
}

export interface AuthorizationVerdict {
  outcome: GateOutcome;
  reasonCode: string;
}

const ED25519_KEY_BYTES = 32;
const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

const isHonestKey = cachedByKey(isTorsionFree);

const checkP256WithWebCrypto: CheckSignature = async ({ key, message, signature }) => {
  const imported = await crypto.subtle
    .importKey('raw', Uint8Array.of(4, ...key), ECDSA, false, ['verify'])
    .catch((error: Error) => {
      if (error.name !== 'DataError') throw error;
    });
  return !!imported && crypto.subtle.verify(ECDSA, imported, signature as BufferSource, message as BufferSource);
};

export function checkOnEitherCurve(checkEd25519: CheckSignature, checkP256: CheckSignature): CheckFileClaim {
  return ({ key, signature }, message) => {
    const claim = { tag: 0, key: fromHex(key), message, signature: fromHex(signature) };
    return claim.key.length === ED25519_KEY_BYTES ? isHonestKey(claim.key) && checkEd25519(claim) : checkP256(claim);
  };
}

/** Everything that a dispatcher checks before its first call to a provider. It spends nothing, and reads no clock. */
export async function checkAuthorizationOn(
  platform: Platform,
  { files, requestId, now }: AuthorizationInput,
): Promise<AuthorizationVerdict> {
  const check = checkOnEitherCurve(platform.check, checkP256WithWebCrypto);
  const verdict = await judge(new Core(platform.module), check, pack(files), { stage: 'dispatch', requestId, now });
  return { outcome: verdict.outcome, reasonCode: verdict.reason_code };
}
