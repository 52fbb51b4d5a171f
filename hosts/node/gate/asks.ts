// For each call that rules hold for a person: presents its answer if there is one, and otherwise gives it a request
// to wait under. This is part of step 2, so an override is claimed before its receipt is stamped.
import { Reason } from '../../../core/codes.js';
import type { Decided } from '../../portable/authority.js';
import type { Moment, Request } from '../../portable/formats.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { checkNow } from '../signatures.js';
import { type Call, withhold } from './call.js';
import { type Entry, shortDigest, type Waiting } from './waiting.js';

/** A claim is kept this long after its override has expired. */
const NONCE_MARGIN_MS = 3_600_000;

/** Stands in for an answer that is forged or unreadable, so that the receipt says that one was refused. */
const UNUSABLE = { artifact: {}, salt: '' } as NonNullable<Request['override']>;

/** A request is used once, even if the rule that held it has gone. */
const isUnheldResume = (call: Call, decided: Decided | undefined): boolean =>
  call.resumes !== undefined && decided?.[2] === Reason.ALLOWED;

export const needsAsks = (calls: readonly Call[], decisions: readonly Decided[]): boolean =>
  calls.some((call, index) => decisions[index]?.[1] === 'ask' || isUnheldResume(call, decisions[index]));

export class Asks {
  #entries: Entry[] = [];
  readonly #now: number;

  constructor(
    private readonly coordinator: Coordinator,
    private readonly waiting: Waiting,
    private readonly moment: Moment,
  ) {
    this.#now = Math.max(moment.clock, moment.highest);
  }

  /** Amends the requests of the calls whose verdict was `ask`. They must then be decided again. */
  async settle(calls: readonly Call[], decisions: readonly Decided[]): Promise<void> {
    const asked = calls.flatMap((call, index) =>
      decisions[index]?.[1] === 'ask' ? [{ call, key: decisions[index][6] as string }] : [],
    );
    const resumed = calls.filter((call, index) => isUnheldResume(call, decisions[index]));
    const stores: Promise<void>[] = [];
    try {
      await this.#sweep();
      for (const call of resumed) await this.#useUp(call);
      for (const { call, key } of asked) {
        if (!(await this.#presentAnswer(call, key))) this.#wait(call, key, stores);
      }
      await Promise.all(stores);
    } catch (error) {
      await Promise.allSettled(stores);
      for (const call of [...resumed, ...asked.map((ask) => ask.call)]) withhold(call, error);
    }
  }

  async #sweep(): Promise<void> {
    const entries = await this.waiting.entries();
    const revoked = new Set(this.coordinator.authority.release.revocation.body.payload.overrides);
    const hasEnded = ({ id, expires, answered }: Entry): boolean =>
      this.#now >= expires || (!answered && revoked.has(id));
    this.#entries = entries.filter((entry) => !hasEnded(entry));
    await Promise.all(entries.filter(hasEnded).map((entry) => this.waiting.remove(entry)));
  }

  async #useUp(call: Call): Promise<void> {
    const entry = this.#entries.find(({ id }) => id === call.resumes);
    if (!entry || !(await this.#claim(entry.id, entry.expires))) withhold(call, undefined, Reason.REQUEST_UNKNOWN);
    if (entry) await this.#drop(entry);
  }

  async #claim(request: string, expires: number): Promise<boolean> {
    const claim = this.coordinator.providers.nonces.claim(
      [`override:${request}`],
      expires + NONCE_MARGIN_MS,
      this.#now,
    );
    return (await this.coordinator.deadline.within('nonce store', claim)) === true;
  }

  /** The claim is what makes it single-use, so a request that stays behind does no harm. */
  async #drop(entry: Entry): Promise<void> {
    this.#entries = this.#entries.filter((other) => other !== entry);
    await this.waiting.remove(entry).catch(() => {});
  }

  /** True if the answer decides the call. An answer that does not, or that has been used, goes with its request. */
  async #presentAnswer(call: Call, key: string): Promise<boolean> {
    const entry = this.#entries.find((candidate) => candidate.key === key && candidate.answered);
    if (!entry) return false;
    const answer = await this.waiting.answer(entry);
    const reason = answer && this.#try(call, { artifact: answer.artifact, salt: answer.salt });
    if (reason === Reason.REJECTED) return true;
    const approval = reason === Reason.OVERRIDDEN ? answer?.artifact.body : undefined;
    const isClaimed = approval !== undefined && (await this.#claim(approval.payload.request, approval.expires));
    // A call that loses its claim is decided without the override. So is one whose rejection has run out.
    const isSpent = reason === Reason.OVERRIDDEN || answer?.artifact?.body?.payload?.decision === 'reject';
    if (reason === undefined) call.request.override = UNUSABLE;
    else if (isSpent && !isClaimed) delete call.request.override;
    await this.#drop(entry);
    return isClaimed;
  }

  /** The reason that the call gets with this override. Undefined if the override is not what its signer signed. */
  #try(call: Call, override: NonNullable<Request['override']>): string | undefined {
    call.request.override = override;
    try {
      const { reason, claims } = this.coordinator.authority.explain(this.moment, call);
      return claims.every(checkNow) ? reason : undefined;
    } catch {
      return undefined;
    }
  }

  #wait(call: Call, key: string, stores: Promise<void>[]): void {
    const session = shortDigest(call.request.session);
    let entry = this.#entries.find((candidate) => candidate.key === key && candidate.session === session);
    if (!entry) {
      const drafted = this.waiting.draft(call, key, this.#now, this.#entries);
      if (!drafted) {
        withhold(call, undefined, Reason.WAITING_FULL);
        return;
      }
      entry = drafted.entry;
      this.#entries.push(entry);
      const stored = drafted.store();
      stored.catch(() => {});
      stores.push(stored);
    }
    call.request.waiting = entry.id;
  }
}
