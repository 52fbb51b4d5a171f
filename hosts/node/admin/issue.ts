// Makes and signs trust files and releases. It reads and writes nothing.
import { digestOf, ROLE_OF, signArtifact } from '../../portable/artifacts.js';
import type { Core } from '../../portable/core.js';
import { ForewritError } from '../../portable/errors.js';
import {
  type Artifact,
  type Grant,
  NO_DIGEST,
  type Payloads,
  RELEASED_KINDS,
  type ReleasedKind,
  type ReleaseFile,
  type Role,
  type SealedHead,
  type TrustFile,
} from '../../portable/formats.js';
import type { Draft } from '../../portable/payloads.js';
import type { Signer } from '../../portable/signer.js';

const ARTIFACT_LIFETIME_MS = 365 * 24 * 3_600_000;

const ADMIN_ROLES: Role[] = ['adapter-publisher', 'policy-administrator', 'recovery-administrator', 'rule-publisher'];

export const grantFor = {
  admin: (name: string, key: string): Grant => ({ name, key, roles: ADMIN_ROLES, recovery: 'attended' }),
  approver: (name: string, key: string): Grant => ({ name, key, roles: ['override-authorizer'] }),
  receipt: (name: string, key: string): Grant => ({ name, key, roles: ['receipt-signer'] }),
  recovery: (name: string, key: string): Grant => ({
    name,
    key,
    roles: ['recovery-administrator'],
    recovery: 'unattended',
  }),
};

export type Revocations = Payloads['revocation'];

export const NO_REVOCATIONS: Revocations = { keys: [], leases: [], overrides: [] };

export const currentAuthorization = (trust: TrustFile): Artifact<'signer-authorization'> =>
  trust.authorizations.at(-1) as Artifact<'signer-authorization'>;

export class Issuer {
  constructor(
    private readonly core: Core,
    private readonly now: number,
  ) {}

  /** With `successor`, `root` signs this one authorization and hands over at once. */
  found(deployment: string, root: Signer, grants: Grant[], successor: string = root.publicKey): Promise<TrustFile> {
    const empty: TrustFile = { '@format': 'forewrit-trust/1', deployment, root: root.publicKey, authorizations: [] };
    return this.#authorize(empty, root, { root: successor, grants, retired: [] });
  }

  /** A receipt key that is no longer among `grants` is retired at `heads`. */
  reauthorize(trust: TrustFile, root: Signer, grants: Grant[], heads: SealedHead[]): Promise<TrustFile> {
    const before = currentAuthorization(trust).body.payload;
    if (root.publicKey !== before.root)
      throw new ForewritError('KEY-WRONG', "that is not this deployment's current root key");
    const dropped = before.grants.filter(
      ({ key, roles }) => roles.includes('receipt-signer') && !grants.some((kept) => kept.key === key),
    );
    return this.#authorize(trust, root, {
      root: before.root,
      grants,
      retired: dropped.map(({ key }) => ({ key, heads })),
    });
  }

  /** The old root names the new one, which then signs too, so that either fingerprint pins the whole chain. */
  async handOver(trust: TrustFile, root: Signer, successor: Signer): Promise<TrustFile> {
    const { grants, root: current } = currentAuthorization(trust).body.payload;
    if (root.publicKey !== current)
      throw new ForewritError('KEY-WRONG', "that is not this deployment's current root key");
    const payload = { root: successor.publicKey, grants, retired: [] };
    return this.#authorize(await this.#authorize(trust, root, payload), successor, payload);
  }

  /** Signs every artifact afresh. For each, it takes the first of `signers` that has the role. */
  async release(
    trust: TrustFile,
    signers: Signer[],
    draft: Draft,
    revoked: Revocations,
    before?: ReleaseFile,
  ): Promise<ReleaseFile> {
    const sign = <Kind extends ReleasedKind>(kind: Kind, payload: Payloads[Kind]): Promise<Artifact<Kind>> =>
      this.#sign(trust, signers, kind, payload, before?.[kind] as Artifact<Kind> | undefined);
    const adapter = await sign('adapter', draft.manifest);
    const bundle = await sign('executable-bundle', { modules: draft.modules ?? {} });
    const rule = await sign('rule', { rules: draft.rules });
    const named = {
      adapter: digestOf(this.core, adapter),
      'executable-bundle': digestOf(this.core, bundle),
      rule: digestOf(this.core, rule),
    };
    const keys = { ...before?.policy.body.payload.approvals?.keys, ...draft.approvals?.keys };
    const approvals = draft.approvals && { approvals: { ...draft.approvals, keys } };
    const terms = { ...named, leases: draft.leases, settings: draft.settings, ...approvals };
    const policy = await sign('policy', await this.#withControl(terms, trust, signers, adapter.body.payload, revoked));
    const revocation = await sign('revocation', revoked);
    return { '@format': 'forewrit-release/1', trust, adapter, 'executable-bundle': bundle, policy, revocation, rule };
  }

  /** A new revocation list. The other artifacts are signed afresh only if it revokes a key that they rest on. */
  async revoke(signers: Signer[], before: ReleaseFile, revoked: Revocations): Promise<ReleaseFile> {
    if (signersOf(before).some((key) => revoked.keys.includes(key)))
      return this.release(before.trust, signers, draftOf(before), revoked, before);
    const { trust, adapter, policy } = before;
    const next = { ...before, revocation: await this.#sign(trust, signers, 'revocation', revoked, before.revocation) };
    if (!policy.body.payload.control || revoked.keys.length === before.revocation.body.payload.keys.length) return next;
    const payload = await this.#withControl(policy.body.payload, trust, signers, adapter.body.payload, revoked);
    return { ...next, policy: await this.#sign(trust, signers, 'policy', payload, policy) };
  }

  /** The control documents follow from the policy and from who is enrolled, so they are made with every such change. */
  async #withControl(
    policy: Payloads['policy'],
    trust: TrustFile,
    signers: Signer[],
    { operations }: Payloads['adapter'],
    revoked: Revocations,
  ): Promise<Payloads['policy']> {
    if (!policy.approvals) return policy;
    const { controlDocuments } = await import('../embedded/control.js');
    const grants = currentAuthorization(trust).body.payload.grants.filter(({ key }) => !revoked.keys.includes(key));
    const terms = { approvals: policy.approvals, leases: policy.leases, operations, grants, ...this.#lifetime };
    const control = await controlDocuments(signerFor(trust, signers, 'policy'), terms);
    return control ? { ...policy, control } : policy;
  }

  #sign<Kind extends ReleasedKind>(
    trust: TrustFile,
    signers: Signer[],
    kind: Kind,
    payload: Payloads[Kind],
    after?: Artifact<Kind>,
  ): Promise<Artifact<Kind>> {
    const authorization = currentAuthorization(trust);
    const signer = signerFor(trust, signers, kind);
    const issue = {
      kind,
      payload,
      after,
      deployment: trust.deployment,
      authorization: digestOf(this.core, authorization),
    };
    return signArtifact(this.core, signer, { ...issue, ...this.#lifetime });
  }

  async #authorize(trust: TrustFile, root: Signer, payload: Payloads['signer-authorization']): Promise<TrustFile> {
    const issue = {
      payload,
      after: trust.authorizations.at(-1),
      deployment: trust.deployment,
      authorization: NO_DIGEST,
    };
    const authorization = await signArtifact(this.core, root, {
      kind: 'signer-authorization',
      ...issue,
      ...this.#lifetime,
    });
    return { ...trust, authorizations: [...trust.authorizations, authorization] };
  }

  get #lifetime(): { issued: number; expires: number } {
    return { issued: this.now, expires: this.now + ARTIFACT_LIFETIME_MS };
  }
}

function signerFor(trust: TrustFile, signers: Signer[], kind: ReleasedKind): Signer {
  const role = ROLE_OF[kind] as Role;
  const mayAct = ({ publicKey }: Signer): boolean =>
    currentAuthorization(trust).body.payload.grants.some(({ key, roles }) => key === publicKey && roles.includes(role));
  const signer = signers.find(mayAct);
  if (!signer)
    throw new ForewritError('KEY-WRONG', `none of the keys at hand has the role ${role}. Name one that has with --key`);
  return signer;
}

/** The policy that a release was made from. */
export function draftOf({ adapter, 'executable-bundle': bundle, policy, rule }: ReleaseFile): Draft {
  const { leases, settings, approvals } = policy.body.payload;
  const { modules } = bundle.body.payload;
  const draft = {
    manifest: adapter.body.payload,
    leases,
    settings,
    rules: rule.body.payload.rules,
    ...(approvals && { approvals }),
  };
  return Object.keys(modules).length > 0 ? { ...draft, modules } : draft;
}

export const signersOf = (release: ReleaseFile): string[] => RELEASED_KINDS.map((kind) => release[kind].body.signer);

export const releaseText = (release: ReleaseFile): string => `${JSON.stringify(release)}\n`;
