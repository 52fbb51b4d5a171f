import { Refusal } from '../../core/codes.js';
import { toUtf8 } from './bytes.js';
import { openCheckpoint } from './checkpoint.js';
import { ForewritError } from './errors.js';
import type { KnownHead, TrustFile } from './formats.js';
import { judgeLog, type LogVerdict } from './log-verdict.js';
import { type Chunks, type Scanned, scanFile } from './scan.js';
import { type Platform, Trust } from './trust.js';

export const ROOT_MISMATCH = 'ROOT-MISMATCH';

export interface TrustOptions {
  /** The contents of trust.json. */
  trust: string | Uint8Array | TrustFile;
  /** A root's fingerprint, kept apart from the files. Without it, the trust file is taken at its word. */
  root?: string | undefined;
}

export interface LogOptions {
  /** The segments by name, in any order. */
  files: Record<string, string | Chunks>;
  /** Heads that the log must reach to be complete. */
  known?: KnownHead[] | undefined;
  /** The contents of checkpoint files, which are such heads. */
  checkpoints?: (string | Uint8Array)[] | undefined;
  quick?: boolean | undefined;
  onProgress?: ((bytes: number) => void) | undefined;
}

export interface VerifyLogOptions extends TrustOptions, LogOptions {}

export async function openTrust(platform: Platform, { trust, root }: TrustOptions): Promise<Trust> {
  const file = typeof trust === 'string' || trust instanceof Uint8Array ? trust : (JSON.stringify(trust) ?? '');
  const loaded = await Trust.load(platform, file).catch((error: ForewritError) => {
    if (error.code !== Refusal.TRUST_INVALID) throw error;
    throw new ForewritError(
      error.code,
      `the trust file cannot be used: ${error.message}. Get trust.json again from the deployment`,
    );
  });
  requireRoot(loaded.summary.fingerprints, root);
  return loaded;
}

/** Throws if a root is given and is not among the fingerprints. Its letter case, spaces and colons do not matter. */
export function requireRoot(fingerprints: string[], root: string | undefined): void {
  if (root === undefined || fingerprints.includes(root.toLowerCase().replace(/^sha256:|[\s:]/g, ''))) return;
  const found = fingerprints.join(', ');
  throw new ForewritError(
    ROOT_MISMATCH,
    `the trust file's root is ${found}, not the one that you gave. Do not rely on this log`,
  );
}

export async function verifyLogOn(platform: Platform, options: VerifyLogOptions): Promise<LogVerdict> {
  return checkLog(await openTrust(platform, options), options);
}

export async function checkLog(trust: Trust, options: LogOptions): Promise<LogVerdict> {
  const { files, checkpoints = [], quick, onProgress } = options;
  const known = [...(options.known ?? [])];
  for (const checkpoint of checkpoints) known.push(await openCheckpoint(trust, checkpoint));
  const scanned: Scanned[] = [];
  for (const [name, content] of Object.entries(files)) {
    const chunks = typeof content === 'string' ? toUtf8(content) : content;
    scanned.push(await scanFile(trust, name, chunks, { known, quick, onProgress }));
    if (scanned.at(-1)?.fault) break;
  }
  return judgeLog(trust, scanned, known);
}
