// Taints add up over a session, for every process of the deployment, and are stored before the call that adds them runs.
import type { Decided } from '../../portable/authority.js';
import { sha256Hex } from '../digest.js';
import type { Deadline } from '../evidence/deadline.js';
import type { SessionStore } from '../ports.js';
import { type Call, withhold } from './call.js';

/** Far more than a policy can declare. It bounds what malformed inputs can add. */
const MAX_CARRIED = 256;

export class Sessions {
  /** Taints that a session has seen but that could not be stored yet. */
  readonly #unsaved = new Map<string, string[]>();

  constructor(
    private readonly store: SessionStore,
    private readonly deadline: Deadline,
  ) {}

  /** Tells each call what its session has gathered. Gives what is stored for each session, for `save`. */
  async load(calls: readonly Call[]): Promise<Map<string, string[]>> {
    const stored = new Map<string, string[]>();
    const grouped = bySession(calls);
    if (grouped.size === 0) return stored;
    await Promise.all(
      [...grouped].map(async ([session, members]) => {
        try {
          const taints = await this.deadline.within('session store', this.store.read(sha256Hex(session)));
          // What an earlier call of this commit was derived from, the session has seen too.
          const seen = new Set(taints);
          for (const call of members) {
            this.#carry(call, session, [...seen]);
            for (const taint of taintsOfInputs(call)) if (seen.size < MAX_CARRIED) seen.add(taint);
          }
          stored.set(session, taints);
        } catch (error) {
          for (const call of members) withhold(call, error);
        }
      }),
    );
    return stored;
  }

  /** For a verdict that cannot wait. */
  peek(call: Call): void {
    const { session } = call.request;
    try {
      if (session !== undefined) this.#carry(call, session, this.store.peek(sha256Hex(session)));
    } catch (error) {
      withhold(call, error);
    }
  }

  /** Stores what the decisions add. False if some calls had to be withheld, so that they must be decided again. */
  async save(calls: readonly Call[], decisions: readonly Decided[], stored: Map<string, string[]>): Promise<boolean> {
    for (let index = 0; index < calls.length; index++) {
      const taints = decisions[index]?.[5];
      if (taints) this.note(calls[index] as Call, taints, stored);
    }
    if (this.#unsaved.size === 0) return true;
    const grouped = bySession(calls);
    const saved = [...this.#unsaved].map(async ([session, taints]) => {
      try {
        await this.deadline.within('session store', this.store.add(sha256Hex(session), taints));
        if (this.#unsaved.get(session) === taints) this.#unsaved.delete(session);
        return true;
      } catch (error) {
        for (const call of grouped.get(session) ?? []) withhold(call, error);
        return !grouped.has(session);
      }
    });
    return (await Promise.all(saved)).every(Boolean);
  }

  /** Remembers taints until the next `save`. */
  note({ request: { session } }: Call, taints: readonly string[], stored?: Map<string, string[]>): void {
    if (session === undefined) return;
    const unsaved = this.#unsaved.get(session) ?? [];
    const added = taints.filter(
      (taint) => taint !== 'untrusted' && !unsaved.includes(taint) && !stored?.get(session)?.includes(taint),
    );
    if (added.length > 0) this.#unsaved.set(session, [...unsaved, ...added]);
  }

  async end(session: string): Promise<void> {
    await this.deadline.within('session store', this.store.remove(sha256Hex(session)));
    this.#unsaved.delete(session);
  }

  #carry({ request }: Call, session: string, stored: string[]): void {
    const carried = [...(request.carried ?? []), ...stored, ...(this.#unsaved.get(session) ?? [])];
    if (!carried.every((taint) => typeof taint === 'string' && taint.isWellFormed()))
      throw new TypeError('a stored taint is not a name');
    if (carried.length > 0) request.carried = [...new Set(carried)].sort();
  }
}

/** As the caller gave them. The core judges whether each envelope is sound. */
function taintsOfInputs({ request: { inputs } }: Call): string[] {
  const taints: unknown[] = Array.isArray(inputs) ? inputs.flatMap((input) => input?.taints) : [];
  return taints.filter(
    (taint): taint is string => typeof taint === 'string' && taint.length <= 128 && taint !== 'untrusted',
  );
}

function bySession(calls: readonly Call[]): Map<string, Call[]> {
  const grouped = new Map<string, Call[]>();
  for (const call of calls) {
    const { session } = call.request;
    if (session === undefined) continue;
    const members = grouped.get(session);
    if (members) members.push(call);
    else grouped.set(session, [call]);
  }
  return grouped;
}
