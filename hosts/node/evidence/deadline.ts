import { ForewritError } from '../../portable/errors.js';
import type { Awaitable, Timers } from '../ports.js';

/** Puts one time limit on every call to a provider. */
export class Deadline {
  #late: Promise<unknown>[] = [];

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

  /** Lets go of a lock, now or once no late write can still land. */
  release(letGo: () => void): void {
    if (this.#late.length === 0) letGo();
    else
      Promise.allSettled(this.#late.splice(0))
        .then(letGo)
        .catch(() => {});
  }
}
