import { Span, Writer } from '../bytes';
import { countOf, textOf } from '../fields';
import { Json } from '../json/value';
import { Members } from '../members';
import { reject } from '../problem';

/** A clock this far behind the highest time seen is held at that time. Further behind, it is not trusted. */
export const CLOCK_TOLERANCE_MS: i64 = 5000;

/** What the clock and protected state say when a call is decided. */
@final
export class Moment {
  readonly clock: i64;
  readonly epoch: i64;
  readonly highest: i64;
  /** The generation of the last recovery. */
  readonly recovery: i64;
  readonly mode: Span;
  readonly expired: bool;
  /** Trusted time. It is raised only under unexpired authority, so a clock that jumps past that leaves no mark. */
  readonly time: i64;

  constructor(moment: Json, authorityExpires: i64) {
    this.clock = countOf(moment, 'clock');
    this.epoch = countOf(moment, 'epoch');
    this.highest = countOf(moment, 'highest');
    this.recovery = countOf(moment, 'recovery');
    this.mode = textOf(moment, 'mode');
    const now = max(this.clock, this.highest);
    this.expired = now >= authorityExpires;
    this.time = this.expired ? this.highest : now;
    if (!this.mode.is('normal') && !this.recoveryOnly && !this.staleAuthority) reject('the mode is unknown');
  }

  get recoveryOnly(): bool {
    return this.mode.is('recovery-only');
  }

  get staleAuthority(): bool {
    return this.mode.is('stale-authority');
  }

  get clockBehind(): bool {
    return this.clock + CLOCK_TOLERANCE_MS < this.highest;
  }

  write(): Span {
    const moment = new Members(new Writer()).count('clock', this.clock).count('epoch', this.epoch);
    return moment.count('highest', this.highest).text('mode', this.mode).count('recovery', this.recovery).end().span();
  }
}
