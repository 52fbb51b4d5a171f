// The control documents that follow from a policy's approval profiles, and the reading of them out of a release.
import type { Authority } from '../../portable/authority.js';
import { fromUtf8 } from '../../portable/bytes.js';
import type { Files } from '../../portable/dispatch/judge.js';
import type { Grant } from '../../portable/formats.js';
import {
  type ApprovalPolicy,
  type ApprovalProfile,
  type Lease,
  type Operation,
  SERVICES,
  type Service,
} from '../../portable/payloads.js';
import type { Signer } from '../../portable/signer.js';
import { type ControlSpec, type IdentitySpec, type ProviderSpec, signControl } from '../dispatch/control.js';
import type { ArtifactType } from '../dispatch/formats.js';
import { publicKeyPem } from '../dispatch/signing.js';
import { identifierOf, POLICY_VERSION, partyId, remoteIds, roleId, serviceId, UNLISTED_SUBJECT } from './names.js';
import { enrolled, seatsOf } from './seats.js';

const ISSUES: Partial<Record<Service, ArtifactType[]>> = {
  identity: ['identity_context', 'control_evidence'],
  validator: ['validator_decision'],
  preview: ['control_evidence'],
  observer: ['state_observation'],
  executor: ['execution_receipt'],
};

interface Sources {
  approvals: ApprovalPolicy;
  operations: Record<string, Operation>;
  leases: Record<string, Lease>;
  /** Those that are not revoked. */
  grants: Grant[];
  issued: number;
  expires: number;
}

export const asTexts = (files: Files): Record<string, string> =>
  Object.fromEntries(
    Object.entries(files).map(([path, file]) => [path, file instanceof Uint8Array ? fromUtf8(file) : String(file)]),
  );

/** Undefined while a service has no key, as when a draft is only being tried. */
export async function controlDocuments(root: Signer, sources: Sources): Promise<Record<string, string> | undefined> {
  const { profiles } = sources.approvals;
  const keys = sources.approvals.keys as Record<Service, string>;
  if (!SERVICES.every((service) => keys[service])) return undefined;
  const spec: ControlSpec = {
    version: POLICY_VERSION,
    issued: new Date(sources.issued),
    expires: new Date(sources.expires),
    profiles: {},
    identities: { [UNLISTED_SUBJECT]: {} },
    providers: {},
    keys,
  };
  const { identities } = spec;
  for (const [service, issues] of Object.entries(ISSUES) as [Service, ArtifactType[]][]) {
    identities[serviceId(service)] = { publicKey: keys[service], issues };
  }
  for (const { agents, operations } of Object.values(sources.leases)) {
    if (operations.some((name) => sources.operations[name]?.approval))
      for (const agent of agents) identities[partyId(agent)] = {};
  }
  const approvers = enrolled(sources.grants);
  for (const [name, profile] of Object.entries(profiles)) {
    const seats = seatsOf(profile);
    const evidence = profile.preview ? ['effect_preview', ...profile.evidence] : profile.evidence;
    spec.profiles[name] = { roles: seats.map(({ role }) => roleId(name, role)), evidence };
    for (const { role, approvers: holders } of seats) {
      for (const holder of holders) {
        const publicKey = approvers.get(holder);
        const roles = [...(identities[partyId(holder)]?.roles ?? []), roleId(name, role)];
        if (publicKey) identities[partyId(holder)] = { publicKey, issues: ['approval'], roles };
      }
    }
  }
  for (const [name, { approval }] of Object.entries(sources.operations)) {
    const profile = approval === undefined ? undefined : profiles[approval];
    if (profile) spec.providers[identifierOf(name)] = providerOf(approval as string, profile, identities);
  }
  return asTexts(await signControl(root, spec));
}

/** Adds a remote provider's two identities. */
function providerOf(name: string, { remote }: ApprovalProfile, identities: Record<string, IdentitySpec>): ProviderSpec {
  if (!remote) return { observer: serviceId('observer'), executor: serviceId('executor') };
  const { observer, executor } = remoteIds(name);
  identities[observer] = { publicKey: remote.observer.key, issues: ['state_observation'] };
  identities[executor] = { publicKey: remote.executor.key, issues: ['execution_receipt'] };
  const tls = { caFile: `${name}.ca.pem`, certFile: `${name}.client.pem`, keyFile: `${name}.client.key` };
  return { observer, executor, remote: { observerUrl: remote.observer.url, executorUrl: remote.executor.url, ...tls } };
}

/** A revoked key is left out, even of documents that were signed before it was revoked. */
export function controlOf({ release }: Authority): Files {
  const revoked = new Set(release.revocation.body.payload.keys.map(publicKeyPem));
  return Object.fromEntries(
    Object.entries(release.policy.body.payload.control ?? {}).filter(([, text]) => !revoked.has(text)),
  );
}
