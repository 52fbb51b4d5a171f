// Writes and signs the three control documents, with the public keys that they name.
import type { Files } from '../../portable/dispatch/judge.js';
import { sha256Hex } from '../digest.js';
import { canonicalBytes } from './canonical.js';
import { type ArtifactType, CONTROL, type ProviderRecord } from './formats.js';
import { type DocumentSigner, publicKeyPem, signedFiles } from './signing.js';

export const EVIDENCE_PROFILE = 'standard';
export const DEFAULT_ASSURANCE = 'signed';

export interface ProfileSpec {
  /** One approval for each, all by different people. */
  roles: string[];
  /** How long a gate decision may last. By default 300. */
  decisionSeconds?: number;
  assurance?: string;
  /** Kinds of control evidence besides the execution context. By default `['effect_preview']`. */
  evidence?: string[];
}

export interface IdentitySpec {
  roles?: string[];
  /** Its key takes the identity's name. A subject, workload or delegate needs none. */
  publicKey?: string;
  issues?: ArtifactType[];
  revokedAt?: Date;
}

export interface ProviderSpec {
  /** The identities that sign observations and execution receipts. */
  observer: string;
  executor: string;
  /** Absent for a provider in this process. The files are in the control folder's `tls`. */
  remote?: { observerUrl: string; executorUrl: string; caFile: string; certFile: string; keyFile: string };
}

export interface ControlSpec {
  version: string;
  issued: Date;
  expires: Date;
  profiles: Record<string, ProfileSpec>;
  identities: Record<string, IdentitySpec>;
  providers: Record<string, ProviderSpec>;
  /** The public keys of the issuer, the replay verifier and the dispatcher. */
  keys: { gate: string; replay: string; execution: string };
}

/** The format has no other way to say "in this process". Names under `.invalid` never resolve (RFC 6761). */
const LOCAL = {
  observerUrl: 'https://local.invalid/observe',
  executorUrl: 'https://local.invalid/execute',
  caFile: 'none',
  certFile: 'none',
  keyFile: 'none',
};

export const isLocalProvider = (provider: ProviderRecord): boolean => provider.executor_url === LOCAL.executorUrl;

const mapValues = <From, To>(table: Record<string, From>, map: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => [name, map(value)]));

/** Everything under `control/` but the TLS files. */
export async function signControl(root: DocumentSigner, spec: ControlSpec): Promise<Files> {
  const [issued_at, expires_at] = [spec.issued.toISOString(), spec.expires.toISOString()];
  const files: Files = {
    [CONTROL.root]: publicKeyPem(root.publicKey),
    [CONTROL.gateKey]: publicKeyPem(spec.keys.gate),
    [CONTROL.replayKey]: publicKeyPem(spec.keys.replay),
    [CONTROL.executionKey]: publicKeyPem(spec.keys.execution),
  };
  const standing = ({ revokedAt }: IdentitySpec) => ({
    status: 'active',
    valid_until: expires_at,
    revoked_at: revokedAt?.toISOString() ?? null,
  });
  const keys = Object.entries(spec.identities).flatMap(([id, identity]) => {
    if (!identity.publicKey) return [];
    const file_name = `${sha256Hex(identity.publicKey).slice(0, 32)}.pub`;
    files[`control/keys/${file_name}`] = publicKeyPem(identity.publicKey);
    return [[id, { ...standing(identity), owner_id: id, file_name, artifact_types: identity.issues ?? [] }]];
  });
  const registry = { registry_version: spec.version, issued_at, expires_at };
  const documents = {
    [CONTROL.policy]: {
      schema_version: 'aidefend.h018.gate_policy.v2',
      policy_version: spec.version,
      valid_from: issued_at,
      expires_at,
      profiles: mapValues(spec.profiles, profileRecord),
    },
    [CONTROL.registry]: {
      schema_version: 'aidefend.h018.identity_key_registry.v2',
      ...registry,
      keys: Object.fromEntries(keys),
      identities: mapValues(spec.identities, (identity) => ({
        ...standing(identity),
        roles: identity.roles ?? [],
        can_issue: identity.issues ?? [],
      })),
    },
    [CONTROL.providers]: {
      schema_version: 'aidefend.h018.provider_registry.v2',
      ...registry,
      providers: mapValues(spec.providers, providerRecord),
    },
  };
  for (const [path, document] of Object.entries(documents)) {
    Object.assign(files, await signedFiles(path, root, canonicalBytes(document)));
  }
  return files;
}

function profileRecord(profile: ProfileSpec): object {
  const { roles, decisionSeconds = 300, assurance = DEFAULT_ASSURANCE, evidence = ['effect_preview'] } = profile;
  const kinds = [...new Set(['execution_context', ...evidence])].map((kind) => `control_evidence:${kind}`);
  return {
    applicability: 'required',
    required_approval_count: roles.length,
    required_distinct_roles: roles,
    required_assurance: assurance,
    maximum_receipt_seconds: decisionSeconds,
    allowed_evidence_profiles: [EVIDENCE_PROFILE],
    evidence_requirements: { [EVIDENCE_PROFILE]: ['identity_context', 'validator_decision', ...kinds] },
  };
}

function providerRecord({ observer, executor, remote = LOCAL }: ProviderSpec): ProviderRecord {
  return {
    applicability: 'required',
    observer_url: remote.observerUrl,
    executor_url: remote.executorUrl,
    ca_file: remote.caFile,
    client_cert_file: remote.certFile,
    client_key_file: remote.keyFile,
    observer_issuer_id: observer,
    executor_issuer_id: executor,
    observer_key_id: observer,
    executor_key_id: executor,
    supports_atomic_precondition: true,
  };
}
