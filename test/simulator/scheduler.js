// Virtual time. Everything that a process waits for is an event here, so a seed fixes the order of all that happens.
export class Scheduler {
  now = 0;
  /** The next one is last. */
  #events = [];

  /** Gives the function that cancels it. An event of a process that has died never happens. */
  after(milliseconds, owner, action) {
    const event = { at: this.now + milliseconds, owner, action };
    let index = this.#events.length;
    while (index > 0 && this.#events[index - 1].at <= event.at) index--;
    this.#events.splice(index, 0, event);
    return () => {
      const position = this.#events.indexOf(event);
      if (position >= 0) this.#events.splice(position, 1);
    };
  }

  sleep(milliseconds, owner) {
    return new Promise((resolve) => this.after(milliseconds, owner, resolve));
  }

  /** Takes the next event, without running it. */
  next() {
    let event = this.#events.pop();
    while (event?.owner?.isDead) event = this.#events.pop();
    if (event) this.now = event.at;
    return event;
  }

  timersOf(owner) {
    const after = (milliseconds, action) => this.after(milliseconds, owner, action);
    return { after, idle: after, soon: (action) => void after(0, action) };
  }
}

/** Resolves when no promise has anything left to do: ticks run only once the microtask queue is empty. */
export const quiescence = () => new Promise((resolve) => process.nextTick(resolve));
