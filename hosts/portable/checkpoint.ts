// C2SP checkpoints: the size and root of one log, signed by its receipt key in a form that other tools can check.
import { concat, fromHex, parseUtf8, toHex, toUtf8 } from './bytes.js';
import { ForewritError } from './errors.js';
import { firstForged, readClaims } from './signatures.js';
import type { Signer } from './signer.js';
import type { Trust } from './trust.js';

const INVALID = 'CHECKPOINT-INVALID';
const ED25519 = Uint8Array.of(1);
const KEY_ID_BYTES = 4;

/** A KnownHead. */
export interface Checkpoint {
  store: string;
  size: number;
  root: string;
}

/** Throws unless a receipt key of this trust signed it while it was in use. */
export async function openCheckpoint(trust: Trust, bytes: Uint8Array | string): Promise<Checkpoint> {
  try {
    const [report, claims] = trust.core.run('open_checkpoint', bytes);
    const checkpoint = parseUtf8<Checkpoint>(report);
    if (!(await firstForged(readClaims(claims), trust.platform.check))) return checkpoint;
    throw new ForewritError(INVALID, 'its signature is wrong');
  } catch (error) {
    const { code, message } = error as ForewritError;
    if (code !== INVALID) throw error;
    throw new ForewritError(code, `the checkpoint cannot be used: ${message}. Get it again as it was written`);
  }
}

/** Sign only a head that protected state has advanced to: two checkpoints of one log must never disagree. */
export async function signCheckpoint(trust: Trust, signer: Signer, { store, size, root }: Checkpoint): Promise<string> {
  const origin = originOf(trust, store);
  const text = `${origin}\n${size}\n${toBase64(fromHex(root))}\n`;
  const signature = await signer.sign(toUtf8(text));
  const note = `${text}\n— ${origin} ${toBase64(concat([keyId(trust, origin, signer.publicKey), signature]))}\n`;
  await openCheckpoint(trust, note);
  return note;
}

/** The key in the form that other tools for signed notes take. */
export function verifierKey(trust: Trust, store: string, publicKey: string): string {
  const origin = originOf(trust, store);
  return `${origin}+${toHex(keyId(trust, origin, publicKey))}+${toBase64(concat([ED25519, fromHex(publicKey)]))}`;
}

const originOf = (trust: Trust, store: string): string => `forewrit/${trust.summary.deployment}/${store}`;

const keyId = ({ core }: Trust, name: string, publicKey: string): Uint8Array =>
  core.run('sha256', `${name}\n`, ED25519, fromHex(publicKey))[0].slice(0, KEY_ID_BYTES);

const toBase64 = (bytes: Uint8Array): string => btoa(String.fromCharCode(...bytes));
