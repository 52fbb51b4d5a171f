// Making and storing keys. No gate loads this module.
import {
  createCipheriv,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  pbkdf2Sync,
  randomBytes,
} from 'node:crypto';
import { dirname } from 'node:path';
import { toUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import { realDisk } from '../providers/real-disk.js';
import { parseSshPublicKey } from '../signers/ssh-agent.js';
import { publicKeyOf, readKeyFile } from './key-signer.js';

/** Node's own export stretches a passphrase 2,048 times, which an agent that can read the file would soon guess through. */
const PBKDF2_ROUNDS = 600_000;

// The DER of PKCS#8 EncryptedPrivateKeyInfo with PBES2: PBKDF2-HMAC-SHA256 at the rounds above, and AES-256-CBC.
const BEFORE_SALT = '3081a4306006092a864886f70d01050d3053303206092a864886f70d01050c30250410';
const BEFORE_IV = '02030927c0300c06082a864886f70d02090500301d060960864801650304012a0410';
const BEFORE_CIPHERTEXT = '0440';

export const newKey = (): KeyObject => generateKeyPairSync('ed25519').privateKey;

export async function writeKey(path: string, key: KeyObject, passphrase?: string): Promise<void> {
  const pem =
    passphrase === undefined ? (key.export({ type: 'pkcs8', format: 'pem' }) as string) : lockedPem(key, passphrase);
  await realDisk.makeFolder(dirname(path));
  await realDisk.replace(path, toUtf8(pem));
}

function lockedPem(key: KeyObject, passphrase: string): string {
  const [salt, iv] = [randomBytes(16), randomBytes(16)];
  const cipher = createCipheriv(
    'aes-256-cbc',
    pbkdf2Sync(passphrase.normalize('NFC'), salt, PBKDF2_ROUNDS, 32, 'sha256'),
    iv,
  );
  const ciphertext = Buffer.concat([cipher.update(key.export({ type: 'pkcs8', format: 'der' })), cipher.final()]);
  const der = [
    BEFORE_SALT,
    salt.toString('hex'),
    BEFORE_IV,
    iv.toString('hex'),
    BEFORE_CIPHERTEXT,
    ciphertext.toString('hex'),
  ].join('');
  const lines = Buffer.from(der, 'hex')
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ENCRYPTED PRIVATE KEY-----\n${lines}-----END ENCRYPTED PRIVATE KEY-----\n`;
}

/** Takes 64 hexadecimal digits, or the path of a file that holds them or a PEM public key. */
export function readPublicKey(keyOrPath: string): string {
  const isHex = (text: string): boolean => /^[0-9a-f]{64}$/i.test(text);
  const text = isHex(keyOrPath) ? keyOrPath : readKeyFile(keyOrPath).trim();
  const known = isHex(text) ? text.toLowerCase() : parseSshPublicKey(text);
  if (known) return known;
  try {
    const key = createPublicKey(text);
    if (key.asymmetricKeyType === 'ed25519') return publicKeyOf(key);
  } catch {
    // Reported below, with what was expected.
  }
  throw new ForewritError(
    'KEY-INVALID',
    `${keyOrPath} is not an Ed25519 public key. Give what \`forewrit keygen\` prints, or a PEM public key`,
  );
}
