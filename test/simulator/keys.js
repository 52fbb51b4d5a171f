// Fixed Ed25519 keys. Signatures are real, and one that was made here is not checked a second time.
import { createPrivateKey, createPublicKey, hash, sign, verify } from 'node:crypto';

const PKCS8_PREFIX = '302e020100300506032b657004220420';
const REMEMBERED = 4096;
const made = new Map();
const publicKeys = new WeakMap();

const textOf = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');

function hexOf(key) {
  if (!publicKeys.has(key)) publicKeys.set(key, key.export({ format: 'der', type: 'spki' }).toString('hex').slice(-64));
  return publicKeys.get(key);
}

/** The oldest are those of the deployment that every schedule starts from. */
function forgetNewest() {
  for (const signature of [...made.keys()].slice(REMEMBERED / 8)) made.delete(signature);
}

export function signerNamed(name) {
  const key = createPrivateKey({
    key: Buffer.from(PKCS8_PREFIX + hash('sha256', name), 'hex'),
    format: 'der',
    type: 'pkcs8',
  });
  const publicKey = hexOf(createPublicKey(key));
  return {
    publicKey,
    sign(message) {
      const signature = sign(null, message, key);
      if (made.size === REMEMBERED) forgetNewest();
      made.set(textOf(signature), { publicKey, message: textOf(message) });
      return signature;
    },
  };
}

/** Stands in for `verify` of node:crypto, and always gives the same answer. */
export function verifyRemembering(algorithm, message, key, signature) {
  const known = made.get(textOf(signature));
  return (
    (known?.publicKey === hexOf(key) && known.message === textOf(message)) || verify(algorithm, message, key, signature)
  );
}
