// The kernel's file locks: handed on in turn, and let go when their holder dies.
export class Locks {
  #queues = new Map();

  constructor(scheduler) {
    this.scheduler = scheduler;
  }

  isHeld(path) {
    return this.#queues.get(path)?.length > 0;
  }

  /** Gives the function that lets go, or undefined. */
  tryTake(path, owner) {
    if (this.isHeld(path)) return undefined;
    const claim = { owner };
    this.#queues.set(path, [claim]);
    return () => this.#leave(path, claim);
  }

  takeWithin(path, owner, milliseconds) {
    return (
      this.tryTake(path, owner) ??
      new Promise((resolve) => {
        const letGo = () => this.#leave(path, claim);
        const cancel = this.scheduler.after(milliseconds, owner, () => resolve(letGo()));
        const grant = () => {
          cancel();
          this.scheduler.after(0, owner, () => resolve(letGo));
        };
        const claim = { owner, grant };
        this.#queues.get(path).push(claim);
      })
    );
  }

  dropAll(owner) {
    for (const [path, queue] of this.#queues)
      for (const claim of queue.filter((other) => other.owner === owner)) this.#leave(path, claim);
  }

  #leave(path, claim) {
    const queue = this.#queues.get(path);
    const place = queue.indexOf(claim);
    if (place >= 0) queue.splice(place, 1);
    if (place === 0) queue[0]?.grant();
  }
}
