// A release: the trust file and one signed artifact of each kind, checked against each other but not yet compiled.
import { Span, Writer } from '../bytes';
import { Claims } from '../ed25519';
import { closed, has, hexOf, namesOf, objectOf, textOf } from '../fields';
import { Json } from '../json/value';
import { Members } from '../members';
import { Names } from '../names';
import { reject, rejected } from '../problem';
import { digestHex } from '../sha256';
import { Artifact, Role } from './artifact';
import { Trust } from './trust';

const FORMAT = 'forewrit-release/1';
const MAX_REVOCATIONS: i32 = 4096;

@final
export class Revocations {
  readonly keys: Names;
  readonly leases: Names;
  readonly overrides: Names;

  constructor(payload: Json) {
    this.keys = namesOf(payload, 'keys');
    this.leases = namesOf(payload, 'leases');
    this.overrides = namesOf(payload, 'overrides');
    closed(payload, 'keys leases overrides');
    if (this.keys.count + this.leases.count + this.overrides.count > MAX_REVOCATIONS) {
      reject('the revocation list is over the limit of 4,096 entries');
    }
  }
}

@final
export class Release {
  readonly trust: Trust;
  readonly adapter: Artifact;
  readonly bundle: Artifact;
  readonly policy: Artifact;
  readonly revocation: Artifact;
  readonly rule: Artifact;
  readonly revoked: Revocations;
  /** When the first of its parts expires. */
  expires: i64 = 0;

  constructor(file: Json, claims: Claims) {
    if (!has(file, '@format') || !textOf(file, '@format').is(FORMAT)) reject('it is not a release of version 1');
    this.trust = new Trust(objectOf(file, 'trust'), claims);
    this.adapter = artifactOf(file, 'adapter');
    this.bundle = artifactOf(file, 'executable-bundle');
    this.policy = artifactOf(file, 'policy');
    const revocation = artifactOf(file, 'revocation');
    this.revocation = revocation;
    this.rule = artifactOf(file, 'rule');
    this.revoked = new Revocations(revocation.payload);
    closed(file, '@format adapter executable-bundle policy revocation rule trust');
    if (!rejected()) this.admitAll(claims);
  }

  private admitAll(claims: Claims): void {
    this.expires = this.trust.current.artifact.expires;
    this.admit(this.adapter, Role.Adapters, claims);
    this.admit(this.bundle, Role.Adapters, claims);
    this.admit(this.policy, Role.Policy, claims);
    this.admit(this.revocation, Role.Policy, claims);
    this.admit(this.rule, Role.Rules, claims);
    this.requireNamedByPolicy(this.adapter);
    this.requireNamedByPolicy(this.bundle);
    this.requireNamedByPolicy(this.rule);
  }

  /** The canonical JSON of the floors that protected state holds while this release is active. */
  floors(): Span {
    const floors = new Members(new Writer(1024));
    const fingerprints = this.trust.fingerprints;
    writeArtifactFloor(floors, this.adapter);
    writeArtifactFloor(floors, this.bundle);
    writeArtifactFloor(floors, this.policy);
    writeArtifactFloor(floors, this.revocation);
    writeArtifactFloor(floors, this.rule);
    writeArtifactFloor(floors, this.trust.current.artifact);
    writeFloor(floors, 'trust-root', fingerprints[fingerprints.length - 1], fingerprints.length);
    return floors.end().span();
  }

  /** One digest for all the floors. Every receipt names it. */
  digest(): Span {
    return digestHex(this.floors());
  }

  /** The signer must have had the role when it signed, and must have it still. */
  private admit(artifact: Artifact, role: Role, claims: Claims): void {
    const signedUnder = this.trust.withDigest(artifact.authorization);
    if (signedUnder === null) artifact.fail('was signed under an authorization that its trust file lacks');
    else if (signedUnder.grantFor(artifact, role) === null) artifact.fail('was signed by a key without that role');
    if (this.trust.current.grantFor(artifact, role) === null || this.revoked.keys.has(artifact.signer)) {
      artifact.fail('was signed by a key that is now retired or revoked; publish it again with a current key');
    }
    artifact.claim(claims);
    this.expires = min(this.expires, artifact.expires);
  }

  private requireNamedByPolicy(artifact: Artifact): void {
    if (!hexOf(this.policy.payload, artifact.kind).equals(artifact.digest)) {
      artifact.fail('is not the one that the policy names');
    }
  }
}

function artifactOf(file: Json, kind: string): Artifact {
  return new Artifact(objectOf(file, kind), kind);
}

function writeArtifactFloor(floors: Members, artifact: Artifact): void {
  writeFloor(floors, artifact.kind, artifact.digest, artifact.generation);
}

function writeFloor(floors: Members, kind: string, digest: Span, generation: i64): void {
  new Members(floors.key(kind)).text('digest', digest).count('generation', generation).end();
}
