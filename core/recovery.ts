// The recovery table: from what was found, who may leave recovery and how. It is total, and reads nothing else.
import { Span } from './bytes';
import { Cause } from './codes';
import { choiceOf, countOf, flagOf, has, objectOf, textOf, textsOf } from './fields';
import { Json } from './json/value';

export function isUnattended(cause: Span): bool {
  return cause.is(Cause.OUTAGE) || cause.is(Cause.CRASH);
}

@final
export class Plan {
  constructor(
    /** none: all is well. clear: only the latch is left to clear. adopt: go on with this stream. new-stream: give it up. */
    readonly action: string,
    readonly cause: Span | null,
  ) {}

  get attended(): bool {
    const cause = this.cause;
    return cause !== null && !isUnattended(cause);
  }
}

const enum Position {
  /** The log holds the protected tail, and verifies up to it. */
  Reaches,
  Behind,
  Faulty,
}

/** What one log holds past its protected tail. */
@final
class Excess {
  readonly position: Position;
  /** Each valid commit, in order: `ordinary` or `exit`. */
  readonly commits: Span[];
  readonly tornBytes: i64;
  /** Whether the bytes after the valid commits span more than one commit could. */
  readonly overrun: bool;

  constructor(log: Json) {
    this.position = <Position>choiceOf(textOf(log, 'position'), 'reaches behind faulty');
    this.commits = textsOf(log, 'commits');
    this.tornBytes = countOf(log, 'tornBytes');
    this.overrun = flagOf(log, 'overrun');
  }

  get isEmpty(): bool {
    return this.commits.length === 0 && this.tornBytes === 0;
  }

  /** A crash leaves at most one ordinary commit, and then the exits of recoveries that crashed too. */
  get isOneCrash(): bool {
    for (let i = 1; i < this.commits.length; i++) if (!this.commits[i].is('exit')) return false;
    return true;
  }
}

export function planRecovery(findings: Json): Plan {
  const latched = has(findings, 'latched') ? textOf(findings, 'latched') : null;
  if (flagOf(findings, 'stateMissing') || (latched !== null && latched.is(Cause.STATE_MISSING))) {
    return new Plan('new-stream', Span.of(Cause.STATE_MISSING));
  }
  const primary = new Excess(objectOf(findings, 'primary'));
  const fallback = new Excess(objectOf(findings, 'fallback'));
  const loss = lossIn(primary, fallback);
  if (loss !== null) return new Plan('new-stream', Span.of(loss));
  if (!primary.isOneCrash) return new Plan('adopt', Span.of(Cause.LOG_AHEAD));
  if (flagOf(findings, 'floorMismatch')) return new Plan('adopt', Span.of(Cause.FLOOR_MISMATCH));

  const tailsAgree = primary.isEmpty && fallback.isEmpty;
  const exit = choiceOf(textOf(findings, 'exit'), 'settled authorized none');
  // `authorized`: protected state holds the exit for this very latch, and only the clear was lost.
  if (tailsAgree && exit === 1) return new Plan('clear', null);
  if (latched !== null) return new Plan('adopt', latched);
  if (!tailsAgree) return new Plan('adopt', Span.of(Cause.CRASH));
  return exit === 0 ? new Plan('none', null) : new Plan('adopt', Span.of(Cause.OUTAGE));
}

/** What cannot be mended by adopting: the files must be restored, or their loss acknowledged. */
function lossIn(primary: Excess, fallback: Excess): string | null {
  if (primary.position === Position.Faulty || fallback.position === Position.Faulty) return Cause.INTEGRITY;
  if (primary.position === Position.Behind || fallback.position === Position.Behind) return Cause.LOG_BEHIND;
  return primary.overrun || fallback.overrun ? Cause.INTEGRITY : null;
}
