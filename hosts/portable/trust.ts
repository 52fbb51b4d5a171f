import { Refusal } from '../../core/codes.js';
import { fromHex, fromUtf8, parseUtf8 } from './bytes.js';
import { Core, type CoreModule } from './core.js';
import { ForewritError } from './errors.js';
import type { Grant, TrustFile } from './formats.js';
import { type CheckSignature, firstForged, readClaims } from './signatures.js';

/** What a host supplies to everything that verifies. */
export interface Platform {
  module: CoreModule;
  check: CheckSignature;
}

export interface TrustSummary {
  deployment: string;
  /** The digest of the newest signer authorization. */
  authorization: string;
  /** SHA-256 of each root key that has signed, oldest first. Any of them pins the whole file. */
  fingerprints: string[];
}

/** A trust file whose signatures have been checked, loaded into a core of its own. */
export class Trust {
  protected constructor(
    readonly platform: Platform,
    readonly core: Core,
    readonly summary: TrustSummary,
    readonly trustFile: TrustFile,
  ) {}

  static async load(platform: Platform, file: Uint8Array | string): Promise<Trust> {
    const loaded = await loadSigned<TrustSummary, TrustFile>(platform, 'load_trust', file, Refusal.TRUST_INVALID);
    await requireHonestKeys(loaded.file, Refusal.TRUST_INVALID);
    return new Trust(platform, loaded.core, loaded.summary, loaded.file);
  }

  get grants(): Grant[] {
    return this.trustFile.authorizations.at(-1)?.body.payload.grants ?? [];
  }
}

export async function loadSigned<Summary, File>(
  platform: Platform,
  name: 'load_trust' | 'load_release',
  file: Uint8Array | string,
  refusal: string,
): Promise<{ core: Core; summary: Summary; file: File; text: string }> {
  // Signatures cover the canonical form, so white space, line ends and a byte-order mark change nothing.
  const text = typeof file === 'string' ? file.replace(/^\ufeff/, '') : fromUtf8(file);
  const core = new Core(platform.module);
  const [described, claims] = core.load(name, text);
  const summary = parseUtf8<Summary>(described);
  if (await firstForged(readClaims(claims), platform.check)) {
    throw new ForewritError(refusal, 'a signature in it is wrong, so it was changed after it was signed');
  }
  return { core, summary, file: JSON.parse(text), text };
}

/**
 * Verifiers disagree about signatures under a key with a torsion component, and no byte check can find one.
 * The keys of `checked` have passed already.
 */
export async function requireHonestKeys(trust: TrustFile, refusal: string, checked?: TrustFile): Promise<void> {
  const known = new Set(checked && keysOf(checked));
  for (const key of new Set(keysOf(trust))) {
    if (known.has(key)) continue;
    const { isTorsionFree } = await import('./signatures-noble.js');
    if (!isTorsionFree(fromHex(key))) throw new ForewritError(refusal, `the key ${key} is not a proper Ed25519 key`);
  }
}

function keysOf({ root, authorizations }: TrustFile): string[] {
  const payloads = authorizations.map(({ body }) => body.payload);
  return [root, ...payloads.flatMap((payload) => [payload.root, ...payload.grants.map(({ key }) => key)])];
}
