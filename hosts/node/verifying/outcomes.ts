import { Event } from '../../../core/codes.js';
import type { Outcome, Receipt } from '../../portable/formats.js';
import type { ListedReceipt } from './receipts.js';

const OUTCOMES = ['unknown', 'completed', 'failed', 'indeterminate', 'not-run'] as const;
const PAGE_SIZE = 1 << 16;

type Place = Pick<Receipt, 'store' | 'seq'>;

/** The outcome of every allow in a log, in one byte for each receipt. */
export class Outcomes {
  readonly #awaited = new Map<string, Place>();
  readonly #pages = new Map<string, Uint8Array>();

  readonly add = (receipts: ListedReceipt[]): void => {
    for (const { event, id, store, seq, allow = '', outcome } of receipts) {
      if (event === Event.ALLOW) this.#awaited.set(id, { store, seq });
      const place = event === Event.OUTCOME ? this.#awaited.get(allow) : undefined;
      if (!place) continue;
      this.#awaited.delete(allow);
      this.#pageOf(place)[place.seq % PAGE_SIZE] = OUTCOMES.indexOf(outcome as Outcome);
    }
  };

  of(allow: Place): Outcome | 'unknown' {
    return OUTCOMES[this.#pageOf(allow)[allow.seq % PAGE_SIZE] as number] as Outcome | 'unknown';
  }

  #pageOf({ store, seq }: Place): Uint8Array {
    const key = `${store} ${Math.floor(seq / PAGE_SIZE)}`;
    return this.#pages.getOrInsertComputed(key, () => new Uint8Array(PAGE_SIZE));
  }
}
