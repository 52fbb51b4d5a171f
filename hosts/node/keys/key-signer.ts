import { createPrivateKey, createPublicKey, type KeyObject, sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ForewritError } from '../../portable/errors.js';
import type { Signer } from '../../portable/signer.js';

export function publicKeyOf(key: KeyObject): string {
  const { x } = (key.type === 'public' ? key : createPublicKey(key)).export({ format: 'jwk' });
  return Buffer.from(x as string, 'base64url').toString('hex');
}

export function keySigner(key: KeyObject): Signer {
  return { publicKey: publicKeyOf(key), sign: (message) => sign(null, message, key) };
}

export const isLocked = (pem: string): boolean => pem.includes('ENCRYPTED PRIVATE KEY');

export function readKeyFile(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (cause) {
    throw new ForewritError(
      'KEY-UNREADABLE',
      `the key file ${path} cannot be read (${(cause as NodeJS.ErrnoException).code})`,
      { cause },
    );
  }
}

/** A signer for the Ed25519 key in a PKCS#8 file. */
export function keyFileSigner(path: string, passphrase?: string): Signer {
  const pem = readKeyFile(path);
  if (isLocked(pem) && passphrase === undefined)
    throw new ForewritError('KEY-LOCKED', `the key ${path} needs its passphrase`);
  let key: KeyObject;
  try {
    key = createPrivateKey({ key: pem, passphrase: passphrase?.normalize('NFC') });
  } catch (cause) {
    if (isLocked(pem)) throw new ForewritError('KEY-PASSPHRASE', `that is not the passphrase of ${path}`, { cause });
    throw new ForewritError('KEY-INVALID', `${path} is not a private key in PKCS#8 PEM form`, { cause });
  }
  if (key.asymmetricKeyType !== 'ed25519')
    throw new ForewritError('KEY-INVALID', `${path} is not an Ed25519 key. Make one with \`forewrit keygen\``);
  return keySigner(key);
}
