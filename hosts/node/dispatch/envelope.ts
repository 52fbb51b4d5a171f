import { randomBytes } from 'node:crypto';
import type { Clock } from '../ports.js';
import { canonicalBytes } from './canonical.js';
import type { ArtifactType, Binding } from './formats.js';
import type { DocumentSigner } from './signing.js';
import { formatTime, readClock } from './time.js';

/** An identity of the registry, with its key. */
export interface Party {
  id: string;
  /** By default the same as `id`, as `signControl` names it. */
  keyId?: string;
  signer: DocumentSigner;
}

/** A `signed_artifact.v2` that is issued now, ready to be signed. */
export function envelopeBytes(
  party: Party,
  type: ArtifactType,
  claims: Binding,
  clock: Clock,
  seconds: number,
): Uint8Array {
  const now = readClock(clock);
  return canonicalBytes({
    schema_version: 'aidefend.h018.signed_artifact.v2',
    artifact_type: type,
    issuer_id: party.id,
    key_id: party.keyId ?? party.id,
    issued_at: formatTime(now),
    expires_at: formatTime(now + Math.floor(seconds * 1e6)),
    nonce: randomBytes(24).toString('hex'),
    claims,
  });
}

/** What a check looked at. */
export const populationOf = (digest: string, count: number) => ({
  observed_population_sha256: digest,
  observed_population_count: count,
});
