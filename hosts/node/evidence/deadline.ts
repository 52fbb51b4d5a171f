import { ForewritError } from '../../portable/errors.js';
import type { Awaitable, Timers } from '../ports.js';

/** Puts one time limit on every call to a provider. */
export class Deadline {
  #late: Promise<unknown>[] = [];
  /** The providers that a late write may still reach. */
  readonly #busy = new Set<string>();

  constructor(
    private readonly timers: Timers,
    readonly milliseconds: number,
  ) {}

  within<Value>(
    provider: string,
    answer: Awaitable<Value>,
    onLate?: (answer: Promise<Value>) => void,
  ): Awaitable<Value> {
    if (typeof (answer as Promise<Value> | null)?.then !== 'function') return answer;
    const promised = Promise.resolve(answer);
    return new Promise<Value>((resolve, reject) => {
      const cancel = this.timers.after(this.milliseconds, () => {
        onLate?.(promised);
        reject(new ForewritError('PROVIDER-LATE', `the ${provider} did not answer within ${this.milliseconds} ms`));
      });
      promised.then(resolve, reject).then(cancel);
    });
  }

  /** For a write that nothing can fence off. If it is late, the stream's lock stays held until it has returned. */
  write<Value>(provider: string, answer: Awaitable<Value>): Awaitable<Value> {
    return this.within(provider, answer, (late) => this.#late.push(late));
  }

  /** Like `write`, where order matters: it refuses to start while an earlier write to that provider may still land. */
  writeInOrder<Value>(provider: string, start: () => Awaitable<Value>): Awaitable<Value> {
    if (this.#busy.has(provider))
      throw new ForewritError('PROVIDER-LATE', `the ${provider} has not finished an earlier write`);
    return this.within(provider, start(), (late) => {
      this.#busy.add(provider);
      this.#late.push(late.catch(() => {}).then(() => this.#busy.delete(provider)));
    });
  }

  /** Lets go of a lock, now or once no late write can still land. */
  release(letGo: () => void): void {
    if (this.#late.length === 0) letGo();
    else
      Promise.allSettled(this.#late.splice(0))
        .then(letGo)
        .catch(() => {});
  }
}
