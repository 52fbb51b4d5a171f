// The stored formats, as docs/log-format.md and docs/authority.md specify them. Digests and keys are hexadecimal.
import type { ApprovalPolicy, Lease, Manifest, Rule, Settings } from './payloads.js';

/** Stands where there is no predecessor. */
export const NO_DIGEST = '0'.repeat(64);

export type Role =
  | 'receipt-signer'
  | 'policy-administrator'
  | 'adapter-publisher'
  | 'rule-publisher'
  | 'override-authorizer'
  | 'recovery-administrator';

export interface Grant {
  name: string;
  key: string;
  roles: Role[];
  recovery?: 'attended' | 'unattended';
}

/** Where a log stood at one of its seals. */
export interface SealedHead {
  store: string;
  size: number;
  seal: string;
}

/** A head that is known from outside the files, by its seal's digest or its tree's root. */
export type KnownHead = SealedHead | { store: string; size: number; root: string };

export interface Payloads {
  'signer-authorization': { root: string; grants: Grant[]; retired: { key: string; heads: SealedHead[] }[] };
  adapter: Manifest;
  'executable-bundle': { modules: Record<string, string> };
  policy: {
    adapter: string;
    'executable-bundle': string;
    rule: string;
    leases: Record<string, Lease>;
    settings: Settings;
    approvals?: ApprovalPolicy;
    /** The control documents that follow from `approvals`, by path. The policy's signer is their root. */
    control?: Record<string, string>;
  };
  revocation: { keys: string[]; leases: string[]; overrides: string[] };
  rule: { rules: Rule[] };
  override: { request: string; binding: string; decision: 'approve' | 'reject'; epoch: number };
  recovery: {
    cause: string;
    latch: number;
    epoch: number;
    primary: SealedHead;
    fallback: SealedHead;
    lost?: SealedHead[];
  };
}

export type ArtifactKind = keyof Payloads;

export interface Artifact<Kind extends ArtifactKind> {
  body: {
    domain: 'forewrit/artifact/v1';
    kind: Kind;
    deployment: string;
    role: Role | 'root';
    signer: string;
    authorization: string;
    generation: number;
    prev: string;
    issued: number;
    expires: number;
    salt: string;
    payload: Payloads[Kind];
  };
  signature: string;
}

export interface TrustFile {
  '@format': 'forewrit-trust/1';
  deployment: string;
  root: string;
  authorizations: Artifact<'signer-authorization'>[];
}

export const RELEASED_KINDS = ['adapter', 'executable-bundle', 'policy', 'revocation', 'rule'] as const;

export type ReleasedKind = (typeof RELEASED_KINDS)[number];

export type ReleaseFile = { '@format': 'forewrit-release/1'; trust: TrustFile } & {
  [Kind in ReleasedKind]: Artifact<Kind>;
};

export const FLOOR_KINDS = [...RELEASED_KINDS, 'signer-authorization', 'trust-root'] as const;

/** The deployment's seven floors. The other two of the nine are the tails of a stream. */
export type Floors = Record<(typeof FLOOR_KINDS)[number], { generation: number; digest: string }>;

/** A log at one of its seals. A segment's first line is the head at which it starts. */
export interface Head extends SealedHead {
  '@format': 'forewrit-log/1';
  deployment: string;
  segment: number;
  authorization: number;
  frontier: string[];
  last: string;
}

export function emptyHead(deployment: string, store: string): Head {
  const nothing = { segment: 0, size: 0, authorization: 0, frontier: [], last: NO_DIGEST, seal: NO_DIGEST };
  return { '@format': 'forewrit-log/1', deployment, store, ...nothing };
}

export type Verdict = 'allow' | 'ask' | 'deny' | 'quarantine';

export type Outcome = 'completed' | 'failed' | 'indeterminate' | 'not-run';

/** What the gate's host says of an event that is not a decision. The core adds the rest of the receipt. */
export interface Note {
  event: string;
  allow?: string;
  allowSeq?: number;
  approver?: string;
  artifact?: Artifact<'override'> | Artifact<'recovery'>;
  count?: number;
  detail?: Record<string, unknown>;
  lease?: string;
  outcome?: Outcome;
  reason?: string;
  request?: string;
}

export interface Receipt extends Note {
  store: string;
  seq: number;
  prev: string;
  authority: string;
  time: number;
  epoch: number;
  recovery: number;
  agent?: string;
  operation?: string;
  base?: Verdict;
  case?: string;
  /** On an allow: a handler from the signed bundle, or a pinned MCP tool. Absent where the code was neither. */
  code?: 'measured' | 'pinned';
  original?: string;
  override?: string;
}

export interface Envelope {
  readonly id: string;
  /** Null for content that has neither bytes nor a JSON form. */
  readonly digest: string | null;
  readonly source: string;
  readonly parents: readonly string[];
  readonly taints: readonly string[];
}

export interface Moment {
  clock: number;
  epoch: number;
  highest: number;
  mode: 'normal' | 'recovery-only' | 'stale-authority';
  recovery: number;
}

/** A call without its arguments. docs/abi.md says what each field means. */
export interface Request {
  operation?: string;
  agent?: string;
  subject?: string;
  tenant?: string;
  purpose?: string;
  session?: string;
  inputs?: unknown;
  carried?: string[];
  places?: { own: string[]; links?: Record<string, string>; folds?: Record<string, string> };
  fault?: string;
  withheld?: string;
  original?: string;
  waiting?: string;
  override?: { artifact: Artifact<'override'>; salt: string };
  /** The `action_id` that was approved, the request's salt, and the digest of the gate decision. */
  dispatch?: { action: string; salt: string; decision: string };
}

export interface Case {
  '@format': 'forewrit-case/1';
  args?: unknown;
  argsDigest?: string;
  authority: string;
  moment: Moment;
  request: Request;
  salt: string;
  seq: number;
  store: string;
}
