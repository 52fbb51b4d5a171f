// Which code may run for an operation. One that names a handler module runs only as that very release measured it.
import type { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import type { Provider } from '../embedded/provider.js';
import type { Handler } from './flight.js';

/** Loads the handlers that a release measures. */
export type CodeLoader = (authority: Authority) => Promise<Map<string, Handler>>;

const isMeasured = (authority: Authority, name: string): boolean =>
  Object.hasOwn(authority.operations.get(name) ?? {}, 'handler');

export class Toolbox {
  /** Why the active release's code could not be loaded, if it could not. */
  error: unknown;
  /** For the operations that have an approval profile. Only the dispatcher calls their `execute`. */
  readonly providers = new Map<string, Provider>();
  readonly #given = new Map<string, Handler>();
  #measured = new Map<string, Handler>();
  #loadedFor: Authority | undefined;

  constructor(
    handlers: Record<string, Handler | Provider>,
    authority: Authority,
    private readonly code: CodeLoader | undefined,
  ) {
    for (const [name, handler] of Object.entries(handlers)) {
      const isProvider = typeof (handler as Provider)?.plan === 'function';
      if (typeof handler === 'function') this.#given.set(name, handler);
      else if (isProvider && authority.operations.get(name)?.approval) this.providers.set(name, handler);
      else {
        const advice = isProvider
          ? '. For a provider, give the operation `approval: PROFILE` in forewrit.yaml, and run `forewrit publish`'
          : '';
        throw new ForewritError('HANDLER-INVALID', `the handler of ${JSON.stringify(name)} is not a function${advice}`);
      }
      if (authority.operations.has(name)) continue;
      const advice = 'Add it under operations in forewrit.yaml, and run `forewrit publish`';
      throw new ForewritError(
        'HANDLER-UNLISTED',
        `there is a handler for ${JSON.stringify(name)}, which the signed policy does not list. ${advice}`,
      );
    }
  }

  /** Gives a promise only when there is something to load. It never rejects. */
  load(authority: Authority): Promise<void> | undefined {
    if (authority === this.#loadedFor || !this.code) return;
    const finish = (measured: Map<string, Handler>, error?: unknown): void => {
      this.#measured = measured;
      this.#loadedFor = authority;
      this.error = error;
    };
    return this.code(authority).then(finish, (error) => finish(new Map(), error));
  }

  find(authority: Authority, name: string): Handler | undefined {
    const measured = authority === this.#loadedFor ? this.#measured.get(name) : undefined;
    return measured ?? (isMeasured(authority, name) ? undefined : this.#given.get(name));
  }

  /** Whether it is certain, before the decision, that nothing could run. Step 6 catches the rest. */
  lacks(authority: Authority, name: string): boolean {
    if (this.find(authority, name) || authority.operations.get(name)?.approval) return false;
    return !this.code || (authority === this.#loadedFor && authority.operations.has(name));
  }
}
