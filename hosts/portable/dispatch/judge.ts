// Runs one of the core's checks on a bundle, and then the signature checks that its verdict depends on.
import { parseUtf8, toUtf8 } from '../bytes.js';
import type { Core } from '../core.js';

export const MAX_FILE_BYTES = 4 << 20;
export const MAX_BUNDLE_BYTES = 64 << 20;

/** Stands for a file that was not read: a link, folder or device, or one over the limit. */
export type Unread = { irregular: true } | { oversized: true };

/** By path: `control/…` and `inbox/REQUEST_ID/…`. */
export type Files = Record<string, string | Uint8Array | Unread>;

export type GateOutcome = 'PASS' | 'FAIL' | 'INSUFFICIENT_DATA' | 'NOT_APPLICABLE' | 'ERROR';

export interface Question {
  /**
   * `issue` reads no decision, `replay` no replay, and `route` only the action plan and the control documents.
   * The last three judge the files `reply` and `reply.sig`.
   */
  stage: 'issue' | 'replay' | 'dispatch' | 'route' | 'observation' | 'execution' | 'review';
  requestId: string;
  now: string;
  /** For `dispatch`: the execution context as it is now. */
  live?: object;
  /** For a reply: when the bundle was last found good, and what the provider was sent. */
  since?: string;
  asked?: object;
}

/** The verdict, and whatever had been established when it was reached. */
export interface Judgement {
  outcome: GateOutcome;
  reason_code: string;
  action_id?: string;
  action_sha256?: string;
  policy_version?: string;
  policy_sha256?: string;
  registry_sha256?: string;
  provider_registry_sha256?: string;
  gate_decision_sha256?: string;
  gate_replay_sha256?: string;
  artifact_population_sha256?: string;
  artifact_population_count?: number;
  evidence_sha256s?: string[];
  approval_nonce_hashes?: string[];
  effect_preview_sha256?: string;
  effect_summary_sha256?: string;
  /** In microseconds from now: how long the decision may last, and how long the last artifact does. */
  lifetime?: number;
  evidence_lifetime?: number;
  /** A part of the execution context that is not what was signed. */
  changed?: string;
  effect_id?: string;
  finding?: 'applied' | 'unchanged' | 'inconclusive';
}

/** All in hexadecimal. A key of 32 bytes is Ed25519, and one of 64 is a P-256 point. */
export interface FileClaim {
  path: string;
  digest: string;
  key: string;
  signature: string;
}

export type CheckFileClaim = (claim: FileClaim, message: Uint8Array) => boolean | Promise<boolean>;

/** Files as the core takes them. An attempt packs them once, and has them judged many times. */
export interface Packed {
  /** The members of a JSON object, each after a comma. */
  index: string;
  contents: ReadonlyMap<string, Uint8Array>;
  size: number;
}

/** The files of `onto` come first, and must have other paths. */
export function pack(files: Files, onto?: Packed): Packed {
  let { index = '', size = 0 } = onto ?? {};
  const contents = new Map(onto?.contents);
  for (const [path, file] of Object.entries(files)) {
    const bytes = typeof file === 'string' ? toUtf8(file) : file;
    index += `,${JSON.stringify(path)}:`;
    if (!ArrayBuffer.isView(bytes))
      index += bytes && 'oversized' in Object(bytes) ? '{"oversized":true}' : '{"irregular":true}';
    else if (bytes.length > Math.min(MAX_FILE_BYTES, MAX_BUNDLE_BYTES - size)) index += '{"oversized":true}';
    else {
      index += `{"from":${size},"to":${size + bytes.length}}`;
      size += bytes.length;
      contents.set(path, bytes);
    }
  }
  return { index, contents, size };
}

export async function judge(core: Core, check: CheckFileClaim, files: Packed, question: Question): Promise<Judgement> {
  const { index, contents } = files;
  const run = (forged: number) => {
    const options = JSON.stringify({ ...question, forged }).slice(1);
    return core.run('check_dispatch', `{"files":{${index.slice(1)}},${options}\n`, ...contents.values());
  };

  const [verdict, claims] = run(-1);
  const judgement = parseUtf8<Judgement>(verdict);
  const checks = parseUtf8<FileClaim[]>(claims).map((claim) => check(claim, contents.get(claim.path) as Uint8Array));
  const forged = (await Promise.all(checks)).indexOf(false);
  return forged < 0 ? judgement : parseUtf8(run(forged)[0]);
}
