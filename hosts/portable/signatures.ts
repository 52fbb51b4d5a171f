// Checks the signatures that a verdict of the core depends on. Every checker uses the cofactorless equation, so all
// agree on whatever has passed the core's byte checks. They do not agree on anything else.
import { fromHex } from './bytes.js';
import { cachedByKey } from './signatures-keys.js';

export interface Claim {
  /** The core's name for what was signed. */
  tag: number;
  key: Uint8Array;
  message: Uint8Array;
  signature: Uint8Array;
}

/** False means forged. A check that could not run throws. */
export type CheckSignature = (claim: Claim) => boolean | Promise<boolean>;

const KEY_AT = 8;
const SIGNATURE_AT = KEY_AT + 32;
const MESSAGE_AT = SIGNATURE_AT + 64;
const MAX_CHECKS_IN_FLIGHT = 256;

/** The claims in a section of a result. They stay valid after the core's next call. */
export function readClaims(section: Uint8Array): Claim[] {
  const bytes = new Uint8Array(section);
  const view = new DataView(bytes.buffer);
  const claims: Claim[] = [];
  for (let at = 0; at < bytes.length;) {
    const end = at + MESSAGE_AT + view.getUint32(at + 4, true);
    claims.push({
      tag: view.getUint32(at, true),
      key: bytes.subarray(at + KEY_AT, at + SIGNATURE_AT),
      signature: bytes.subarray(at + SIGNATURE_AT, at + MESSAGE_AT),
      message: bytes.subarray(at + MESSAGE_AT, end),
    });
    at = end;
  }
  return claims;
}

/** The earliest claim that fails, in whatever order the checks finish. */
export async function firstForged(claims: Claim[], check: CheckSignature): Promise<Claim | undefined> {
  let next = 0;
  let earliest = claims.length;
  async function checkInTurn(): Promise<void> {
    try {
      while (next < earliest) {
        const index = next++;
        if (!(await check(claims[index] as Claim))) earliest = Math.min(earliest, index);
      }
    } catch (error) {
      next = claims.length;
      throw error;
    }
  }
  await Promise.all(Array.from({ length: Math.min(claims.length, MAX_CHECKS_IN_FLIGHT) }, checkInTurn));
  return claims[earliest];
}

const importKey = cachedByKey((key) =>
  crypto.subtle.importKey('raw', key, 'Ed25519', false, ['verify']).catch((error: Error) => {
    // Some platforms refuse a key that is off the curve here, and others when verifying.
    if (error.name !== 'DataError') throw error;
  }),
);

export async function checkWithWebCrypto({ key, message, signature }: Claim): Promise<boolean> {
  const imported = await importKey(key);
  if (!imported) return false;
  return crypto.subtle.verify('Ed25519', imported, signature as BufferSource, message as BufferSource);
}

let portableCheck: Promise<CheckSignature> | undefined;

/** Uses WebCrypto where its Ed25519 can be relied on. Elsewhere it loads noble. */
export async function checkPortably(claim: Claim): Promise<boolean> {
  portableCheck ??= chooseCheck();
  return (await portableCheck)(claim);
}

// Two cases from vectors/ed25519.json, both over the empty message.
const PROBE_KEY = '8ff825b0baeb285dc0d78a4c4489ead0a7389ebbe2668ef7ad25ed5bcbf3caa4';
const PROBE_HONEST =
  'ba1f63fa31399811ad359ca1a15253738c7ce474d8890b090c63d7cf282057406fdb5499b0f947f3738d116e422680788f69043901f972f4c8f796779b583603';
const PROBE_COFACTORED =
  '4bbb4c5317d3538709a648ad033dfd403a34a1c4f193ca47152b1b5ea2324b9f04af1f04e7ddca4e063f40d01cb634ffddcfa10250bc8c79b0c1729ee20b5000';

async function chooseCheck(): Promise<CheckSignature> {
  const accepts = (signature: string) =>
    checkWithWebCrypto({ tag: 0, key: fromHex(PROBE_KEY), message: new Uint8Array(), signature: fromHex(signature) });
  const [honest, cofactored] = await Promise.all([PROBE_HONEST, PROBE_COFACTORED].map(accepts)).catch(() => []);
  return honest && !cofactored ? checkWithWebCrypto : (await import('./signatures-noble.js')).checkWithNoble;
}
