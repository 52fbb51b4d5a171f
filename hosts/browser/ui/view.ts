import type { Trust } from '../../portable/trust.js';
import type { Ledger } from '../rows/ledger.js';
import type { Milestone } from '../rows/milestones.js';

/** What every part of the explorer draws from. */
export interface View {
  trust: Trust;
  ledger: Ledger;
  /** Each row's bits of `Group`. */
  groups: Uint8Array;
  milestones: Map<number, Milestone>;
}
