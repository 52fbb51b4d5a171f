import type { Timers } from './ports.js';

export const nodeTimers: Timers = {
  after(milliseconds, action) {
    // After a stall, timers fire before the I/O that finished meanwhile is seen. A deadline must let that go first.
    let immediate: NodeJS.Immediate | undefined;
    const timer = setTimeout(() => {
      immediate = setImmediate(action);
    }, milliseconds);
    return () => {
      clearTimeout(timer);
      clearImmediate(immediate);
    };
  },
  idle(milliseconds, action) {
    const timer = setTimeout(action, milliseconds).unref();
    return () => clearTimeout(timer);
  },
  soon: setImmediate,
};
