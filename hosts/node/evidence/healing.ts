// What a gate does by itself when it finds its stream unhealthy.
import type { Authority } from '../../portable/authority.js';
import type { Signer } from '../../portable/signer.js';
import { type Coordinator, isUnattendedCause } from './coordinator.js';
import { diagnose } from './diagnosis.js';
import { enterRecovery, recover, recoversUnattended } from './recovery.js';
import { exitStatus } from './state.js';

const FIRST_BACKOFF_MS = 50;
const LAST_BACKOFF_MS = 2000;

export class Healer {
  /** Why the last attempt failed. It is for the operator, and never goes into a log or a result. */
  error: unknown;
  #backoff = FIRST_BACKOFF_MS;
  #resting = false;

  constructor(private readonly coordinator: Coordinator) {}

  /** Call it under the lock. It never throws: the stream is healthy afterwards, or it is not. */
  async heal(): Promise<void> {
    const { coordinator } = this;
    const { cause } = coordinator.snapshot.latch;
    const awaitsPerson =
      cause !== null && !isUnattendedCause(cause) && exitStatus(coordinator.snapshot) !== 'authorized';
    if (this.#resting || (awaitsPerson && coordinator.unlatched === null)) return;
    try {
      await this.#attempt();
      this.error = undefined;
    } catch (error) {
      this.error = error;
      await coordinator
        .refresh()
        .then(() => coordinator.followLogs())
        .catch(() => {});
    }
    if (coordinator.isHealthy) this.#backoff = FIRST_BACKOFF_MS;
    else this.#rest();
  }

  async #attempt(): Promise<void> {
    const { coordinator } = this;
    const diagnosis = await diagnose(coordinator);
    const { plan } = diagnosis;
    const signerUnder = (authority: Authority): Signer | undefined => coordinator.signer(authority, recoversUnattended);
    if (plan.cause !== undefined && (plan.attended || !signerUnder(diagnosis.fallback.authority))) {
      await enterRecovery(coordinator, plan.cause);
    } else {
      await recover(coordinator, diagnosis, { signerUnder });
      await coordinator.followLogs();
    }
  }

  #rest(): void {
    this.#resting = true;
    this.coordinator.surroundings.timers.idle(this.#backoff, () => {
      this.#resting = false;
    });
    this.#backoff = Math.min(2 * this.#backoff, LAST_BACKOFF_MS);
  }
}
