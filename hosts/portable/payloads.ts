// What the signed artifacts say. Times are milliseconds since 1970. Every list of names is sorted and has no repeats.

export type Capability = 'read' | 'write' | 'disclose' | 'transform' | 'communicate' | 'execute';

export type ScalarType = 'integer' | 'number' | 'boolean' | 'string' | 'path' | 'host' | 'email' | 'opaque';

/** A declared argument. An operation that declares none has the shape `{ type: 'opaque' }`. */
export type Shape = { optional?: true } & (
  | { type: ScalarType }
  | { type: 'list'; items: Shape }
  | { type: 'object'; fields: Record<string, Shape> }
);

/** An export of a module in the executable bundle. `module` is where it was in the project. */
export interface MeasuredHandler {
  module: string;
  export: string;
}

/** A tool of an MCP server. `tool` is the JSON text of the definition that a person accepted. */
export interface PinnedTool {
  server: string;
  tool: string;
}

export interface Operation {
  capability: Capability;
  args: Shape;
  /** What its results carry. */
  taints: string[];
  /** The folder that relative path arguments start from; itself absolute, or relative to the project. */
  base?: string;
  /** If present, no other code may run for the operation. */
  handler?: MeasuredHandler | PinnedTool;
  /** The approval profile that every call must satisfy. */
  approval?: string;
}

export interface PinnedServer {
  /** What it may tell a model about itself. */
  instructions?: string;
}

export interface Manifest {
  operations: Record<string, Operation>;
  /** Taint names besides the built-in ones. */
  taints: string[];
  /** MCP servers by prefix. */
  servers?: Record<string, PinnedServer>;
}

export interface Lease {
  agents: string[];
  subjects?: string[];
  operations: string[];
  expires: number;
}

export interface Settings {
  /** Whether cases keep opaque arguments too. */
  wholeArguments: boolean;
  /** Milliseconds after which cases are deleted, or null to keep them. */
  caseRetention: number | null;
  segmentBytes: number;
}

export type Operator =
  | 'equals'
  | 'not-equals'
  | 'in'
  | 'not-in'
  | 'above'
  | 'below'
  | 'between'
  | 'has'
  | 'under'
  | 'not-under'
  | 'overlaps';

export interface Condition {
  /** capability, agent, subject, tenant, purpose, taints, time, time.hour, time.weekday, or args.NAME. */
  field: string;
  operator: Operator;
  /** One value for equals, not-equals, above and below; low then high for between; otherwise 1 to 128. */
  values: (string | number | boolean)[];
  /** Present exactly when the field can be absent or empty. */
  absent?: 'match' | 'skip';
}

export interface Rule {
  id: string;
  effect: 'deny' | 'quarantine' | 'ask';
  /** Absent means every operation. */
  operations?: string[];
  match: 'all' | 'any';
  /** Sorted by the UTF-8 bytes of their canonical JSON, with no repeats. */
  conditions: Condition[];
}

export const SERVICES = [
  'identity',
  'validator',
  'preview',
  'gate',
  'replay',
  'observer',
  'executor',
  'execution',
] as const;

/** Who signs for a high-impact action, besides its approvers. `execution` signs the dispatcher's own decisions. */
export type Service = (typeof SERVICES)[number];

export interface ApprovalProfile {
  /** The names of the approvers who hold each role. */
  roles: Record<string, string[]>;
  /** One approval for each role, and the rest from holders of any. */
  count: number;
  /** Milliseconds from asking until the request and its approvals lapse. */
  lifetime: number;
  evidence: string[];
  preview: boolean;
  remote?: Record<'observer' | 'executor', { url: string; key: string }>;
}

export interface ApprovalPolicy {
  profiles: Record<string, ApprovalProfile>;
  /** Public keys. A release keeps those of the one before it, unless its draft names others. */
  keys: Partial<Record<Service, string>>;
}

/** A policy file after compiling, before signing. */
export interface Draft {
  manifest: Manifest;
  leases: Record<string, Lease>;
  /** Sorted by id. */
  rules: Rule[];
  settings: Settings;
  approvals?: ApprovalPolicy;
  /** The executable bundle's code, once the handlers have been measured. Deciding does not need it. */
  modules?: Record<string, string>;
}
