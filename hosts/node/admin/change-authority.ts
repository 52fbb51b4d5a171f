import type { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import { activate, type ReleaseMaker } from '../evidence/activation.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { diagnose } from '../evidence/diagnosis.js';
import { Healer } from '../evidence/healing.js';
import { describeHealth } from '../evidence/health.js';
import { recover, recoversUnattended } from '../evidence/recovery.js';

/** Activates a release. Where an expired or missing key is all that stops an unattended recovery, the exit carries it. */
export function changeAuthority(coordinator: Coordinator, release: ReleaseMaker): Promise<Authority> {
  return coordinator.locked(async () => {
    const healer = new Healer(coordinator);
    if (!coordinator.isHealthy) await healer.heal();
    if (coordinator.isHealthy) return activate(coordinator, release);
    const diagnosis = await diagnose(coordinator);
    const { action, attended } = diagnosis.plan;
    if (action !== 'adopt' || attended || !coordinator.signer(coordinator.authority, recoversUnattended)) {
      throw new ForewritError(
        'RECOVERY-NEEDED',
        `nothing was activated. ${describeHealth(coordinator, healer.error).advice}`,
      );
    }
    await recover(coordinator, diagnosis, {
      release,
      signerUnder: (authority) => coordinator.signer(authority, recoversUnattended),
    });
    return coordinator.authority;
  });
}
