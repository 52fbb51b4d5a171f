// The core that this process uses for high-impact actions, and Node's signature checks for it.
import { createPublicKey, verify as verifyNow } from 'node:crypto';
import { Core } from '../../portable/core.js';
import { checkOnEitherCurve } from '../../portable/dispatch/check-authorization.js';
import {
  type CheckFileClaim,
  type Judgement,
  judge,
  type Packed,
  type Question,
} from '../../portable/dispatch/judge.js';
import type { CheckSignature } from '../../portable/signatures.js';
import { cachedByKey } from '../../portable/signatures-keys.js';
import { coreModule } from '../core-module.js';
import { checkInPool, checkNow, verifyInPool } from '../signatures.js';

export type Checker = (files: Packed, question: Question) => Promise<Judgement>;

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

function checkP256With(run: typeof verifyInPool | typeof verifyNow): CheckSignature {
  return ({ key, message, signature }) => {
    const imported = importPoint(key);
    return !!imported && run('sha256', message, { key: imported, dsaEncoding: 'ieee-p1363' }, signature);
  };
}

const checkAmongMany = checkOnEitherCurve(checkInPool, checkP256With(verifyInPool));
const checkAlone = checkOnEitherCurve(checkNow, checkP256With(verifyNow));

/** For each control document, the last claim about it that held. Every request makes the same ones. */
const heldForControl = new Map<string, string>();

/** For one request. However often it judges the same files, it checks each signature once. */
export function newChecker(): Checker {
  const held = new Map<string, string>();
  const checkOnce: CheckFileClaim = (claim, message) => {
    const { path, digest, key, signature } = claim;
    const known = path.startsWith('control/') ? heldForControl : held;
    const name = digest + key + signature;
    if (known.get(path) === name) return true;
    const remember = (valid: boolean): boolean => {
      if (valid) known.set(path, name);
      return valid;
    };
    return Promise.resolve((path === 'reply' ? checkAlone : checkAmongMany)(claim, message)).then(remember);
  };
  return (files, question) => judge(dispatchCore(), checkOnce, files, question);
}
