import { Span } from '../bytes';
import { closed, objectOf } from '../fields';
import { Role } from './artifact';
import { Leases } from './leases';
import { Manifest } from './manifest';
import { Release } from './release';
import { Rules, slotsOf } from './rules';
import { Grant, Trust } from './trust';

/** A release, compiled for deciding. */
@final
export class Authority {
  readonly digest: Span;
  readonly manifest: Manifest;
  readonly leases: Leases;
  readonly rules: Rules;

  constructor(readonly release: Release) {
    const slots = slotsOf(release.rule.payload);
    const manifest = new Manifest(release.adapter.payload, slots);
    this.digest = release.digest();
    this.manifest = manifest;
    this.leases = new Leases(objectOf(release.policy.payload, 'leases'), manifest, release.revoked.leases);
    this.rules = new Rules(release.rule.payload, slots, manifest);
    closed(release.policy.payload, 'adapter approvals control executable-bundle leases rule settings');
    closed(release.bundle.payload, 'modules');
  }

  /** The grant of a key that may act in `role` now. */
  liveGrant(key: Span, role: Role): Grant | null {
    const grant = this.release.trust.current.holding(key);
    return grant !== null && grant.may(role) && !this.release.revoked.keys.has(key) ? grant : null;
  }
}

// What `load_trust` or `load_release` kept. An instance is loaded once.
let loadedTrust: Trust | null = null;
let loadedAuthority: Authority | null = null;

export function setLoaded(trust: Trust, authority: Authority | null): void {
  assert(loadedTrust === null);
  loadedTrust = trust;
  loadedAuthority = authority;
}

export function activeTrust(): Trust {
  return loadedTrust!;
}

export function activeAuthority(): Authority {
  return loadedAuthority!;
}
