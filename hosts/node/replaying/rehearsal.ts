// Tries a draft on past calls. Both policies judge alone: no approval, outage, clock fault, lapsed lease or revocation.
import { Reason } from '../../../core/codes.js';
import type { Authority, Explanation } from '../../portable/authority.js';
import { parseUtf8 } from '../../portable/bytes.js';
import type { Case, Moment, Receipt } from '../../portable/formats.js';
import type { Draft } from '../../portable/payloads.js';
import { draftOf } from '../admin/issue.js';
import { draftAuthority } from '../check/trial.js';
import { LATEST_TIME } from '../policy/dates.js';
import { type Bounds, boundsOf } from './doubts.js';
import { KeptArguments } from './kept-arguments.js';

/** Each is a core of its own. */
const MAX_JUDGES = 32;

/** No argument can make these any weaker. */
const CRITICAL: string[] = [
  Reason.CRITICAL_TAINT,
  Reason.RESERVED_OPERATION,
  Reason.EXECUTABLE_CONTENT,
  Reason.GATE_FILES,
];
/** Only a path that overlaps the gate's files comes before these. */
const AFTER_PATHS: string[] = [Reason.REQUEST_MALFORMED, Reason.LEASE_MISSING];

export type Judgment = Pick<Explanation, 'verdict' | 'reason' | 'rules' | 'argument'>;

export interface PastCall extends Pick<Receipt, 'store' | 'seq' | 'time'> {
  operation: string | undefined;
  agent: string | undefined;
  /** As the case kept them. */
  args: unknown;
  before: Judgment;
}

export interface RehearsalReport {
  unchanged: number;
  changed: number;
  cannotTell: number;
  /** How many calls went from one verdict to another, such as `allow -> deny`. */
  transitions: Record<string, number>;
  changes: (PastCall & { after: Judgment })[];
  doubts: (PastCall & { why: string })[];
}

interface Past {
  old: Draft;
  bounds: Map<string, Bounds>;
}

export class Rehearsal {
  readonly report: RehearsalReport = {
    unchanged: 0,
    changed: 0,
    cannotTell: 0,
    transitions: {},
    changes: [],
    doubts: [],
  };
  readonly #pasts = new WeakMap<Authority, Past>();
  readonly #judges = new Map<object, Authority>();

  /** `limit` is how many calls of each kind to describe. All are counted. */
  constructor(
    private readonly draft: Draft,
    private readonly limit: number,
  ) {}

  async add(authority: Authority, receiptLine: Uint8Array, caseLine: Uint8Array): Promise<void> {
    const { store, seq, time } = parseUtf8<Receipt>(receiptLine);
    const { request: given, args } = parseUtf8<Case>(caseLine);
    const { override: _, withheld: __, ...request } = given;
    const moment: Moment = { clock: time, highest: time, epoch: 0, recovery: 0, mode: 'normal' };
    const ask = (judge: Authority, value: unknown): Judgment => {
      const { verdict, reason, rules, argument } = judge.explain(moment, {
        request,
        argsText: JSON.stringify(value) ?? '',
      });
      return { verdict, reason, rules, ...(argument && { argument }) };
    };
    const past = this.#pastOf(authority);
    const before = ask(await this.#judge(past, past.old), args);
    const after = await this.#tryDraft(past, authority, given, args, ask);

    const { report, limit } = this;
    const call = { store, seq, time, operation: request.operation, agent: request.agent, args, before };
    if (typeof after === 'string') {
      if (report.cannotTell++ < limit) report.doubts.push({ ...call, why: after });
    } else if (after.verdict === before.verdict) report.unchanged++;
    else {
      const transition = `${before.verdict} -> ${after.verdict}`;
      report.transitions[transition] = (report.transitions[transition] ?? 0) + 1;
      if (report.changed++ < limit) report.changes.push({ ...call, after });
    }
  }

  /** Gives why, where the case did not keep what the verdict depends on. */
  async #tryDraft(
    past: Past,
    authority: Authority,
    { operation: name = '', session, inputs, fault }: Case['request'],
    kept: unknown,
    ask: (judge: Authority, args: unknown) => Judgment,
  ): Promise<Judgment | string> {
    const { draft } = this;
    const { operations } = draft.manifest;
    const operation = Object.hasOwn(operations, name) ? operations[name] : undefined;
    if (!operation || kept === undefined) return ask(await this.#judge(draft, draft), kept);

    const old = authority.operations.get(name);
    const reader = new KeptArguments(past.old.settings.wholeArguments, { old: old?.base, draft: operation.base });
    const args = reader.read(old?.args, operation.args, kept, 'args');
    const followsOthers = session !== undefined || inputs !== undefined;
    const key = `${followsOthers} ${name}`;
    const bounds = past.bounds.get(key) ?? boundsOf(past.old, draft, name, followsOthers);
    past.bounds.set(key, bounds);
    if (bounds.floor) return bounds.floor;

    const isBounded = bounds.reasons.size > 0;
    const judgeBy = (rules: Draft['rules']): Promise<Authority> => this.#judge(rules, { ...draft, rules });
    const weakest = ask(await (isBounded ? judgeBy(bounds.weakest) : this.#judge(draft, draft)), args);
    const isDeniedAnyway = !reader.doubtsPath && (fault !== undefined || AFTER_PATHS.includes(weakest.reason));
    if (reader.doubt && !CRITICAL.includes(weakest.reason) && !isDeniedAnyway) return reader.doubt;
    if (!isBounded) return weakest;
    const strongest = ask(await judgeBy(bounds.strongest), args);
    if (strongest.verdict === weakest.verdict) return weakest;
    const rule = strongest.rules.find((id) => !weakest.rules.includes(id)) as string;
    return `rule ${rule} may match: ${bounds.reasons.get(rule)}`;
  }

  #pastOf(authority: Authority): Past {
    const past = this.#pasts.get(authority) ?? { old: draftOf(authority.release), bounds: new Map() };
    this.#pasts.set(authority, past);
    return past;
  }

  /** A lease of `90d` ends at another time in each publishing of one file, so no lease ends here. */
  async #judge(key: object, policy: Draft): Promise<Authority> {
    let judge = this.#judges.get(key);
    if (!judge) {
      const leases = Object.entries(policy.leases).map(([name, lease]) => [name, { ...lease, expires: LATEST_TIME }]);
      judge = await draftAuthority({ ...policy, leases: Object.fromEntries(leases) });
      if (this.#judges.size >= MAX_JUDGES) this.#judges.delete(this.#judges.keys().next().value as object);
    }
    // The one used longest ago goes first.
    this.#judges.delete(key);
    this.#judges.set(key, judge);
    return judge;
  }
}
