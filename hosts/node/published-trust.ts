// The project's trust.json is a copy for auditors: a gate takes its keys from protected state. But a gate must not
// write a log that the published copy would not verify, or run where somebody has put another root in its place.
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { parseUtf8 } from '../portable/bytes.js';
import { ForewritError } from '../portable/errors.js';
import type { TrustFile } from '../portable/formats.js';

/** current: it has every active authorization, and perhaps later ones that version control has brought. */
export function standingOf(published: Uint8Array, active: TrustFile): 'current' | 'older' | 'foreign' {
  try {
    const { authorizations, ...rest } = parseUtf8<TrustFile>(published);
    const shared = Math.min(authorizations.length, active.authorizations.length);
    const agrees = isDeepStrictEqual(
      { ...rest, authorizations: authorizations.slice(0, shared) },
      { ...active, authorizations: active.authorizations.slice(0, shared) },
    );
    if (!agrees || shared === 0) return 'foreign';
    return shared < active.authorizations.length ? 'older' : 'current';
  } catch {
    return 'foreign';
  }
}

export function requireOwnTrust(path: string, active: TrustFile): void {
  if (standingOf(readFileSync(path), active) !== 'foreign') return;
  const advice = 'Find out who changed it. Then restore it from version control, or run `forewrit publish`';
  throw new ForewritError('TRUST-MISMATCH', `${path} is not the trust file that protected state names. ${advice}`);
}
