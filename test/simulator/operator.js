// What a person does, each as a process of its own that suffers the same faults as a gate.
import { KEYS, RECEIPT_KEYS } from './founding.js';
import { SITE } from './world.js';

export class Operator {
  #rotations = 0;

  constructor(world, founding, serviceKeys) {
    Object.assign(this, { world, founding, serviceKeys, production: world.production });
  }

  publish() {
    return this.#command('publish', (coordinator) =>
      this.production.changeAuthority(coordinator, (current) => this.founding.publish(current)),
    );
  }

  rotate() {
    if (++this.#rotations >= RECEIPT_KEYS.length) return;
    return this.#command('rotate', (coordinator) =>
      this.production.changeAuthority(coordinator, (current, heads) => this.founding.rotate(current, heads)),
    );
  }

  approve() {
    const { Approvals, Waiting } = this.production;
    return this.#command('approve', async (coordinator) => {
      const approvals = new Approvals(
        coordinator,
        new Waiting(coordinator.providers.waiting, coordinator.deadline),
        SITE,
      );
      const [request] = await approvals.pending();
      if (!request) throw new Error('nothing is waiting');
      this.world.promises.approving(request);
      await approvals.answer(request.requestId, KEYS.approver, 'approve');
    });
  }

  /** An attended recovery. Only with `acceptsLoss` may it give a stream up. */
  recover({ clock = false, acceptsLoss = false } = {}) {
    const { auditStream, diagnose, recover } = this.production;
    return this.#command('recover', async (coordinator) => {
      const olderFault = await auditStream(coordinator);
      if (clock) coordinator.unlatched = 'clock';
      await coordinator.locked(async () => {
        const diagnosis = await diagnose(coordinator, olderFault);
        if (diagnosis.plan.action === 'new-stream' && !acceptsLoss) throw new Error('the log would be lost');
        await recover(coordinator, diagnosis, { signerUnder: () => KEYS.admin });
      });
    });
  }

  /** Resolves when the process has ended, in whatever way. */
  #command(name, work) {
    const { world } = this;
    return new Promise((resolve) => {
      const owner = world.spawn(name, this.serviceKeys, resolve);
      const run = async () => {
        await world.scheduler.sleep(0, owner);
        const coordinator = await this.production.Coordinator.open(owner.surroundings, false);
        await coordinator.followLogs();
        await work(coordinator);
      };
      run()
        .then(
          () => world.tally(name),
          (error) => world.trace?.(`${owner.name} fails: ${error.message}`),
        )
        .then(() => world.kill(owner));
    });
  }
}
