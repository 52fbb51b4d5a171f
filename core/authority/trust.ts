// A trust file: a root key, and the chain of signer authorizations that starts from it.
import { fromHex, Span } from '../bytes';
import { Claims, isSoundKey } from '../ed25519';
import { choiceOf, closed, countOf, has, hexOf, listOf, nameOf, textOf, textsOf, zeros } from '../fields';
import { Json } from '../json/value';
import { reject, rejected } from '../problem';
import { digestHex } from '../sha256';
import { Artifact, DEPLOYMENT_BYTES, ROLES, Role } from './artifact';

const FORMAT = 'forewrit-trust/1';
const MAX_AUTHORIZATIONS: i32 = 256;
const MAX_GRANTS: i32 = 256;

@final
export class Grant {
  readonly name: Span;
  readonly key: Span;
  /** A recovery grant that may leave any cause, not only a crash or an outage. */
  readonly attended: bool;
  private roles: u32 = 0;

  constructor(grant: Json) {
    this.name = nameOf(grant, 'name');
    this.key = hexOf(grant, 'key');
    this.attended = has(grant, 'recovery') && choiceOf(textOf(grant, 'recovery'), 'unattended attended') === 1;
    closed(grant, 'key name recovery roles');
    const roles = textsOf(grant, 'roles');
    for (let i = 0; i < roles.length; i++) this.roles |= 1 << choiceOf(roles[i], ROLES);
    if (!isSoundKey(fromHex(this.key))) reject('the key of', this.name, 'is one that anybody could sign for');
    if (this.may(Role.Root) || this.may(Role.Recovery) !== has(grant, 'recovery')) {
      reject('the grant', this.name, 'has roles that are not valid');
    }
    // A gate holds these keys, so they must never be able to do what a person does.
    const isService = this.may(Role.Receipts) || (this.may(Role.Recovery) && !this.attended);
    if (isService && popcnt(this.roles) > 1) reject('the service key', this.name, 'may have one role only');
  }

  may(role: Role): bool {
    return (this.roles & (1 << role)) !== 0;
  }
}

@final
export class Authorization {
  readonly grants: Grant[] = [];

  constructor(readonly artifact: Artifact) {
    closed(artifact.payload, 'grants retired root');
    for (let item = listOf(artifact.payload, 'grants', MAX_GRANTS).first; item !== null; item = item!.next) {
      const grant = new Grant(item);
      if (this.named(grant.name) !== null || this.holding(grant.key) !== null) {
        reject('the name or key of', grant.name, 'is granted twice');
      }
      this.grants.push(grant);
    }
  }

  named(name: Span): Grant | null {
    for (let i = 0; i < this.grants.length; i++) if (this.grants[i].name.equals(name)) return this.grants[i];
    return null;
  }

  holding(key: Span): Grant | null {
    for (let i = 0; i < this.grants.length; i++) if (this.grants[i].key.equals(key)) return this.grants[i];
    return null;
  }

  /** The grant under which this authorization lets the artifact's signer act in `role`. */
  grantFor(artifact: Artifact, role: Role): Grant | null {
    const grant = this.holding(artifact.signer);
    const isOurs = artifact.deployment.equals(this.artifact.deployment);
    return grant !== null && isOurs && grant.may(role) && choiceOf(artifact.role, ROLES) === role ? grant : null;
  }
}

/** A receipt key that is out of use, and how far each log had come when it was retired. */
@final
export class Retirement {
  constructor(
    readonly key: Span,
    readonly heads: Json,
  ) {}

  lastSize(store: Span): i64 {
    for (let head = this.heads.first; head !== null; head = head!.next) {
      if (textOf(head, 'store').equals(store)) return countOf(head, 'size');
    }
    return 0;
  }
}

@final
export class Trust {
  readonly deployment: Span;
  readonly authorizations: Authorization[] = [];
  readonly retirements: Retirement[] = [];
  /** Of each root that has signed an authorization. A root that was only named has agreed to nothing. */
  readonly fingerprints: Span[] = [];

  constructor(file: Json, claims: Claims) {
    if (!has(file, '@format') || !textOf(file, '@format').is(FORMAT)) reject('it is not a trust file of version 1');
    this.deployment = hexOf(file, 'deployment', DEPLOYMENT_BYTES);
    closed(file, '@format authorizations deployment root');
    let root = hexOf(file, 'root');
    const chain = listOf(file, 'authorizations', MAX_AUTHORIZATIONS);
    if (chain.size === 0) reject('it holds no signer authorization');
    for (let item = chain.first; item !== null && !rejected(); item = item!.next) {
      const artifact = new Artifact(item, 'signer-authorization');
      this.append(artifact, root);
      artifact.claim(claims);
      root = hexOf(artifact.payload, 'root');
      if (!isSoundKey(fromHex(root))) artifact.fail('names a root that anybody could sign for');
    }
  }

  get current(): Authorization {
    return this.authorizations[this.authorizations.length - 1];
  }

  generation(generation: i64): Authorization | null {
    return generation >= 1 && generation <= this.authorizations.length
      ? this.authorizations[<i32>generation - 1]
      : null;
  }

  withDigest(digest: Span): Authorization | null {
    for (let i = this.authorizations.length - 1; i >= 0; i--) {
      if (this.authorizations[i].artifact.digest.equals(digest)) return this.authorizations[i];
    }
    return null;
  }

  retirementOf(key: Span): Retirement | null {
    for (let i = 0; i < this.retirements.length; i++)
      if (this.retirements[i].key.equals(key)) return this.retirements[i];
    return null;
  }

  private append(artifact: Artifact, root: Span): void {
    const isFirst = this.authorizations.length === 0;
    const prev = isFirst ? zeros() : this.current.artifact.digest;
    if (!artifact.signer.equals(root) || !artifact.role.is('root')) artifact.fail('is not signed by the root');
    if (!artifact.deployment.equals(this.deployment)) artifact.fail('is for another deployment');
    if (artifact.generation !== this.authorizations.length + 1 || !artifact.prev.equals(prev)) {
      artifact.fail('does not follow the one before it');
    }
    if (isFirst || !root.equals(this.current.artifact.signer)) this.fingerprints.push(digestHex(fromHex(root)));
    const next = new Authorization(artifact);
    for (let item = listOf(artifact.payload, 'retired').first; item !== null; item = item!.next) this.retire(item);
    for (let i = 0; i < next.grants.length; i++) {
      if (this.retirementOf(next.grants[i].key) !== null) reject('the key of', next.grants[i].name, 'was retired');
    }
    if (!isFirst) this.requireRetirements(next);
    this.authorizations.push(next);
  }

  private retire(retired: Json): void {
    const heads = listOf(retired, 'heads');
    for (let head = heads.first; head !== null; head = head!.next) {
      nameOf(head, 'store');
      countOf(head, 'size');
      hexOf(head, 'seal');
    }
    this.retirements.push(new Retirement(hexOf(retired, 'key'), heads));
  }

  /** A receipt key that was only dropped could go on sealing under its old authorization. */
  private requireRetirements(next: Authorization): void {
    const grants = this.current.grants;
    for (let i = 0; i < grants.length; i++) {
      const kept = next.holding(grants[i].key);
      if (!grants[i].may(Role.Receipts) || (kept !== null && kept.may(Role.Receipts))) continue;
      if (this.retirementOf(grants[i].key) === null)
        reject('the receipt key', grants[i].name, 'was dropped but not retired');
    }
  }
}
