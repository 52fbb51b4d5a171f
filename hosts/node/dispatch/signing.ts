// Keys on either curve, and signatures in the bundles that cosign reads.
import { createPrivateKey, createPublicKey, hash, type KeyObject, sign, verify } from 'node:crypto';
import type { Files } from '../../portable/dispatch/judge.js';
import { ForewritError } from '../../portable/errors.js';
import { cachedByKey } from '../../portable/signatures-keys.js';
import { readKeyFile } from '../keys/key-signer.js';

/** Holds one Ed25519 or P-256 key, so every `Signer` is one. It may be remote; what it returns is checked. */
export interface DocumentSigner {
  /** In hexadecimal: the 32 bytes of an Ed25519 key, or the 65 of an uncompressed P-256 point. */
  readonly publicKey: string;
  /** Pure Ed25519, or ECDSA over SHA-256 in DER. */
  sign(message: Uint8Array): Uint8Array | Promise<Uint8Array>;
}

const SPKI_PREFIXES: Record<number, string> = {
  32: '302a300506032b6570032100',
  65: '3059301306072a8648ce3d020106082a8648ce3d030107034200',
};

const describeBytes = cachedByKey((bytes) => {
  const der = Buffer.concat([Buffer.from(SPKI_PREFIXES[bytes.length] ?? '', 'hex'), bytes]);
  try {
    const key = createPublicKey({ key: der, format: 'der', type: 'spki' });
    return { key, base64: der.toString('base64'), hint: hash('sha256', der, 'base64') };
  } catch (cause) {
    throw new ForewritError('KEY-INVALID', 'a public key is neither Ed25519 nor P-256 in hexadecimal', { cause });
  }
});

const describeKey = (publicKey: string) => describeBytes(Buffer.from(publicKey, 'hex'));

const digestFor = (key: KeyObject): string | null => (key.asymmetricKeyType === 'ec' ? 'sha256' : null);

export const publicKeyPem = (publicKey: string): string =>
  describeKey(publicKey).key.export({ format: 'pem', type: 'spki' }) as string;

export const isKeyOf = (signer: DocumentSigner, pem: string): boolean =>
  pem.replace(/\s/g, '').includes(`KEY-----${describeKey(signer.publicKey).base64}-----END`);

/** The hexadecimal form of a key in PEM, or of a key object. */
export function publicKeyHex(source: KeyObject | string): string {
  const key = typeof source !== 'string' && source.type === 'public' ? source : createPublicKey(source);
  const der = key.export({ format: 'der', type: 'spki' }).toString('hex');
  const prefix = Object.values(SPKI_PREFIXES).find((known) => der.startsWith(known));
  if (!prefix) throw new ForewritError('KEY-INVALID', 'the key is neither Ed25519 nor ECDSA P-256');
  return der.slice(prefix.length);
}

export function documentSigner(key: KeyObject): DocumentSigner {
  return { publicKey: publicKeyHex(key), sign: (message) => sign(digestFor(key), message, key) };
}

export function documentSignerFromFile(path: string, passphrase?: string): DocumentSigner {
  const pem = readKeyFile(path);
  try {
    return documentSigner(createPrivateKey({ key: pem, passphrase: passphrase?.normalize('NFC') ?? '' }));
  } catch (cause) {
    const wanted = "an Ed25519 or P-256 private key in PKCS#8 PEM form (cosign's own encrypted form is not read)";
    throw new ForewritError('KEY-INVALID', `${path} is not ${wanted}, or its passphrase is wrong`, { cause });
  }
}

/** In base64, as the `Aidefend-Signature` header carries it. */
export async function bareSignature(signer: DocumentSigner, bytes: Uint8Array): Promise<string> {
  const { key } = describeKey(signer.publicKey);
  const signature = await signer.sign(bytes);
  if (!(signature instanceof Uint8Array) || !verify(digestFor(key), bytes, key, signature)) {
    throw new ForewritError('SIGNATURE-INVALID', 'a signer gave a signature that does not verify');
  }
  return Buffer.from(signature).toString('base64');
}

export const legacyBundle = (base64Signature: string): string => JSON.stringify({ base64Signature });

/** A Sigstore v0.3 bundle. */
export async function signatureBundle(signer: DocumentSigner, bytes: Uint8Array): Promise<string> {
  return JSON.stringify({
    mediaType: 'application/vnd.dev.sigstore.bundle.v0.3+json',
    verificationMaterial: { publicKey: { hint: describeKey(signer.publicKey).hint } },
    messageSignature: {
      messageDigest: { algorithm: 'SHA2_256', digest: hash('sha256', bytes, 'base64') },
      signature: await bareSignature(signer, bytes),
    },
  });
}

/** The document and its `.sig`. */
export async function signedFiles(path: string, signer: DocumentSigner, bytes: Uint8Array): Promise<Files> {
  return { [path]: bytes, [`${path}.sig`]: await signatureBundle(signer, bytes) };
}
