// Stands between a gate and the providers under test, to break them on request and to note what they were asked.
import { fromUtf8 } from '../../portable/bytes.js';
import type { LatchValue, LogKind, Providers } from '../ports.js';

export interface Faults {
  primary?: true;
  fallback?: true;
  /** `lies` acknowledges an advance and stores nothing. `dies` kills this process instead of advancing. */
  state?: 'fails' | 'lies' | 'dies';
  malformedLatch?: true;
  clock?: true;
  handler?: true;
}

export interface Trace {
  /** Commits of decisions that were offered to each log. */
  attempts: Record<LogKind, number>;
  /** The size of the primary log, as of the last advance that returned. */
  advancedTo: number;
}

/** Providers may be classes with private fields, so their methods stay bound to them. */
function overriding<Port extends object>(port: Port, changes: Partial<Port>): Port {
  return new Proxy(changes as Port, {
    get(_, key) {
      const value = Reflect.get(Object.hasOwn(changes, key) ? changes : port, key);
      return typeof value === 'function' ? value.bind(port) : value;
    },
  });
}

/** Every injected error quotes `secret`, as a driver's error may quote a password. */
export function interpose(real: Providers, faults: () => Faults, trace: Trace, secret: string): Providers {
  const fail = (): Promise<never> => Promise.reject(new Error(`an injected fault: ${secret}`));
  return overriding(real, {
    log(stream, kind) {
      const log = real.log(stream, kind);
      return overriding(log, {
        append(segment, offset, bytes) {
          if (fromUtf8(bytes).includes('"base":')) trace.attempts[kind]++;
          return faults()[kind] ? fail() : log.append(segment, offset, bytes);
        },
      });
    },
    state: overriding(real.state, {
      async advance(from, to) {
        const { state } = faults();
        if (state === 'dies') process.kill(process.pid, 'SIGKILL');
        if (state) return state === 'lies' || fail();
        const isStored = await real.state.advance(from, to);
        if (isStored) trace.advancedTo = Math.max(trace.advancedTo, to.stream.primary.size);
        return isStored;
      },
    }),
    latch: overriding(real.latch, {
      read: () =>
        faults().malformedLatch ? ({ generation: secret, cause: false } as unknown as LatchValue) : real.latch.read(),
    }),
    close: async () => {},
  });
}
