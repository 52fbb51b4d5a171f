// A release whose signatures have been checked, and everything that the core decides under it.
import { Refusal } from '../../core/codes.js';
import { fromUtf8, parseUtf8 } from './bytes.js';
import type { Core } from './core.js';
import type { Floors, Grant, Head, Moment, Note, ReleaseFile, Request, Verdict } from './formats.js';
import type { Operation, Settings } from './payloads.js';
import { type Claim, readClaims } from './signatures.js';
import { loadSigned, type Platform, requireHonestKeys, Trust, type TrustSummary } from './trust.js';

interface ReleaseSummary extends TrustSummary {
  digest: string;
  expires: number;
  floors: Floors;
}

/** A request and the JSON text of its arguments, which is empty if they have none. */
export interface Judged {
  request: Request;
  argsText: string;
}

export interface Explanation {
  verdict: Verdict;
  base: Verdict;
  reason: string;
  rules: string[];
  taints: string[];
  lease?: string;
  /** The argument that does not fit its declaration. */
  argument?: string;
  /** Present where rules hold the call for a person. Equal for two calls exactly when they ask for the same thing. */
  key?: string;
}

/** `until` is when an allow lapses. `taints` is what the caller has then seen, if more than `untrusted`. */
export type Decided = [
  id: string,
  verdict: Verdict,
  reason: string,
  caseDigest: string,
  until: number,
  taints: string[] | null,
  key: string | null,
];

/** A commit that lacks only its seal. */
export interface Stamped {
  head: Head;
  /** What the signer must sign. */
  message: string;
  time: number;
  noteIds: string[];
  decisions: Decided[];
  claims: Claim[];
  lines: Uint8Array;
  cases: Uint8Array;
}

export interface CommitContext {
  head: Head;
  moment: Moment;
  roll: boolean;
  signer: string;
}

export class Authority extends Trust {
  readonly digest: string;
  /** When the first of its artifacts expires. */
  readonly expires: number;
  readonly floors: Floors;
  readonly settings: Settings;
  readonly operations: ReadonlyMap<string, Operation>;

  private constructor(
    platform: Platform,
    core: Core,
    summary: ReleaseSummary,
    readonly release: ReleaseFile,
    readonly text: string,
  ) {
    super(platform, core, summary, release.trust);
    this.digest = summary.digest;
    this.expires = summary.expires;
    this.floors = summary.floors;
    this.settings = release.policy.body.payload.settings;
    this.operations = new Map(Object.entries(release.adapter.body.payload.operations));
  }

  /** The keys of `active` were checked when it was activated. */
  static override async load(platform: Platform, file: Uint8Array | string, active?: Authority): Promise<Authority> {
    const authority = await Authority.reload(platform, file);
    await requireHonestKeys(authority.trustFile, Refusal.RELEASE_INVALID, active?.trustFile);
    return authority;
  }

  /** Checks every signature, but not the keys, which is slow. For a release that passed `load` when it was activated. */
  static async reload(platform: Platform, file: Uint8Array | string): Promise<Authority> {
    const loaded = await loadSigned<ReleaseSummary, ReleaseFile>(
      platform,
      'load_release',
      file,
      Refusal.RELEASE_INVALID,
    );
    return new Authority(platform, loaded.core, loaded.summary, loaded.file, loaded.text);
  }

  /** The grants whose keys have not been revoked. */
  get liveGrants(): Grant[] {
    return this.grants.filter(({ key }) => !this.release.revocation.body.payload.keys.includes(key));
  }

  /** Throws unless `next` may replace this one. */
  requireSuccessor(next: Authority): void {
    this.core.run('check_succession', next.text);
  }

  precedes(next: Authority): boolean {
    try {
      this.requireSuccessor(next);
      return true;
    } catch {
      return false;
    }
  }

  check(moment: Moment, call: Judged): { verdict: Verdict; reason: string } {
    const answer = fromUtf8(this.core.run('check', `${JSON.stringify(moment)}\n${callLines(call)}`)[0]);
    const space = answer.indexOf(' ');
    return { verdict: answer.slice(0, space) as Verdict, reason: answer.slice(space + 1) };
  }

  /** The verdict holds only if `claims` do. */
  explain(moment: Moment, call: Judged): Explanation & { claims: Claim[] } {
    const [report, claims] = this.core.run('explain', `${JSON.stringify(moment)}\n${callLines(call)}`);
    return { ...parseUtf8<Explanation>(report), claims: readClaims(claims) };
  }

  /** What an approver signs for the request with this key, under this authority. */
  bind(key: string, salt: string): string {
    return fromUtf8(this.core.run('bind_request', JSON.stringify({ key, salt }))[0]);
  }

  /** Decides the calls and makes the receipts, the notes' first. `notes` are from `noteLine` or `outcomeLine`. */
  stamp(context: CommitContext, notes: readonly string[], calls: readonly Judged[]): Stamped {
    let input = `${JSON.stringify({ ...context, seed: freshSeed() })}\n${notes.join('')}`;
    for (const call of calls) input += callLines(call);
    const [summary, claims, lines, cases] = this.core.run('commit', input);
    const { head, message, time, results } = parseUtf8<
      Pick<Stamped, 'head' | 'message' | 'time'> & { results: Decided[] }
    >(summary);
    const noteIds = results.slice(0, notes.length).map(([id]) => id);
    const decisions = results.slice(notes.length);
    return {
      head,
      message,
      time,
      noteIds,
      decisions,
      claims: readClaims(claims),
      lines: lines.slice(),
      cases: cases.slice(),
    };
  }

  /** The seal's line and the head after it. They hold only if `claims` do. */
  seal(head: Head, signer: string, signature: Uint8Array): { head: Head; claims: Claim[]; line: Uint8Array } {
    const [next, claims, line] = this.core.run('seal', `${JSON.stringify({ head, signer })}\n`, signature);
    return { head: parseUtf8<Head>(next), claims: readClaims(claims), line: line.slice() };
  }

  noteLine(note: Note): string {
    return `+${fromUtf8(this.core.run('canonicalize', JSON.stringify(note))[0])}\n`;
  }
}

/** The one note that every call has. It is written in canonical form directly. */
export function outcomeLine(allow: string, allowSeq: number, outcome: string): string {
  return `+{"allow":"${allow}","allowSeq":${allowSeq},"event":"outcome","outcome":"${outcome}"}\n`;
}

/** 122 random bits from the platform's pool, which is many times cheaper than asking for fresh ones each commit. */
const freshSeed = (): string => crypto.randomUUID().replaceAll('-', '');

function callLines({ request, argsText }: Judged): string {
  return `${JSON.stringify(request)}\n${argsText}\n`;
}
