// Authority only moves forward: no floor is lowered or forked, and no revocation is forgotten.
import { Names } from '../names';
import { reject } from '../problem';
import { Artifact } from './artifact';
import { Release } from './release';

export function requireSuccession(before: Release, after: Release): void {
  if (after.trust.withDigest(before.trust.current.artifact.digest) === null) {
    reject('its signer authorizations are older than the active ones, or belong to another deployment');
  }
  requireLater(before.adapter, after.adapter);
  requireLater(before.bundle, after.bundle);
  requireLater(before.policy, after.policy);
  requireLater(before.revocation, after.revocation);
  requireLater(before.rule, after.rule);
  requireKept(before.revoked.keys, after.revoked.keys);
  requireKept(before.revoked.leases, after.revoked.leases);
  requireKept(before.revoked.overrides, after.revoked.overrides);
}

/** Generations may be skipped, since a server can miss a release. */
function requireLater(before: Artifact, after: Artifact): void {
  if (after.digest.equals(before.digest)) return;
  if (after.generation <= before.generation) after.fail('is not newer than the active one');
  if (after.generation === before.generation + 1 && !after.prev.equals(before.digest)) {
    after.fail('follows another one than the active one');
  }
}

function requireKept(before: Names, after: Names): void {
  for (let i = 0; i < before.count; i++) {
    if (!after.has(before.sorted[i])) reject('it forgets that', before.sorted[i], 'was revoked');
  }
}
