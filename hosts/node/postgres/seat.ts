import { ForewritError } from '../../portable/errors.js';
import { call, type Sql } from './database.js';

const FENCED = 'REPLICA-FENCED';

export interface SeatName {
  /** Random, and never used again after a takeover. */
  seat: string;
  /** What people call it. */
  replica: string;
}

/** One replica's right to write one stream. */
export class Seat {
  #isFenced = false;

  constructor(
    readonly sql: Sql,
    readonly deployment: string,
    readonly name: SeatName,
  ) {}

  /** Calls a routine that only this seat may. */
  async call<Result = void>(routine: string, ...values: unknown[]): Promise<Result> {
    try {
      return await this.callShared<Result>(routine, this.name.seat, ...values);
    } catch (error) {
      if ((error as ForewritError).code === FENCED) this.noteFenced();
      throw error;
    }
  }

  /** Calls a routine on what the whole deployment shares. */
  callShared<Result = void>(routine: string, ...values: unknown[]): Promise<Result> {
    return call<Result>(this.sql, routine, this.deployment, ...values);
  }

  noteFenced(): void {
    this.#isFenced = true;
    this.requireHeld();
  }

  /** From what has been seen so far. */
  requireHeld(): void {
    if (!this.#isFenced) return;
    const advice = `To serve here again, run \`forewrit postgres takeover ${this.name.replica}\`, or \`forewrit init --join .forewrit/trust.json --name NEW\`, and restart`;
    throw new ForewritError(FENCED, `the stream of replica ${this.name.replica} has been taken over. ${advice}`);
  }
}
