// The core that this process uses for high-impact actions, and Node's signature checks for it.
import { createPublicKey, verify } from 'node:crypto';
import { Core } from '../../portable/core.js';
import { checkOnEitherCurve } from '../../portable/dispatch/check-authorization.js';
import {
  type CheckFileClaim,
  type Files,
  type Judgement,
  judge,
  type Question,
} from '../../portable/dispatch/judge.js';
import type { Claim } from '../../portable/signatures.js';
import { cachedByKey } from '../../portable/signatures-keys.js';
import { coreModule } from '../core-module.js';
import { checkInPool } from '../signatures.js';

export type Checker = (files: Files, question: Question) => Promise<Judgement>;

let core: Core | undefined;

export function dispatchCore(): Core {
  core ??= new Core(coreModule());
  return core;
}

const importPoint = cachedByKey((point) => {
  const [x, y] = [0, 32].map((from) => Buffer.from(point.subarray(from, from + 32)).toString('base64url'));
  try {
    return createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x: x as string, y: y as string } });
  } catch {
    // It is not on the curve.
    return undefined;
  }
});

function checkP256({ key, message, signature }: Claim): Promise<boolean> | boolean {
  const imported = importPoint(key);
  if (!imported) return false;
  return new Promise((resolve, reject) => {
    verify('sha256', message, { key: imported, dsaEncoding: 'ieee-p1363' }, signature, (error, valid) =>
      error ? reject(error) : resolve(valid),
    );
  });
}

const checkClaim = checkOnEitherCurve(checkInPool, checkP256);

/** For one request. However often it judges the same files, it checks each signature once. */
export function newChecker(): Checker {
  const known = new Map<string, boolean | Promise<boolean>>();
  const checkOnce: CheckFileClaim = (claim, message) => {
    const name = claim.digest + claim.key + claim.signature;
    const valid = known.get(name) ?? checkClaim(claim, message);
    known.set(name, valid);
    return valid;
  };
  return (files, question) => judge(dispatchCore(), checkOnce, files, question);
}
