import type { Authority } from '../../portable/authority.js';
import { randomHex } from '../../portable/bytes.js';
import { Coordinator, type Surroundings } from '../evidence/coordinator.js';
import { record, whenHealthy } from '../evidence/record.js';
import { storeRelease } from '../evidence/releases.js';
import { newStream } from '../evidence/state.js';

/** Gives a machine that has no protected state its first release and a stream, which starts with the activation. */
export async function install(surroundings: Surroundings, authority: Authority): Promise<void> {
  const { providers, clock } = surroundings;
  const time = { epoch: 0, highest: Math.floor(clock.now()) };
  await storeRelease(providers, authority);
  await providers.latch.create();
  await providers.state.create({
    authority: authority.digest,
    floors: authority.floors,
    time,
    stream: newStream(`0001${randomHex(6)}`),
  });
  await providers.publishTrust(authority.trustFile);
  const coordinator = await Coordinator.open(surroundings, false);
  await whenHealthy(coordinator, () => record(coordinator, []));
}
