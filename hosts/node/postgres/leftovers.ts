// A stream that is closed may hold a commit past its protected head, none of whose calls ran. No recovery will ever
// adopt it, and once its key is retired it would read as a forgery. So it goes to a side file, as torn bytes do.
import { sha256Hex } from '../digest.js';
import { putChecked } from '../evidence/put-checked.js';
import type { Layout } from '../layout.js';
import { LOG_KINDS } from '../ports.js';
import { localProviders } from '../providers/local.js';
import { realDisk } from '../providers/real-disk.js';
import type { Database } from './database.js';
import { evidenceStores } from './providers.js';
import { keepsLogs, registeredStreams } from './registry.js';
import { Seat } from './seat.js';
import { newSeat } from './seat-file.js';

/** Gives the names of the side files. A stream that is not closed is left alone. */
export async function setLeftoversAside(database: Database, layout: Layout, id: string): Promise<string[]> {
  const streams = await registeredStreams(database, layout.deployment);
  const closed = streams.find(({ state, status }) => state.id === id && status === 'closed');
  if (!closed) return [];
  const stores = (await keepsLogs(database, layout.deployment))
    ? evidenceStores(new Seat(database, layout.deployment, newSeat(id)))
    : localProviders(realDisk, layout);
  const names: string[] = [];
  for (const kind of LOG_KINDS) {
    const [log, tail] = [stores.log(id, kind), closed.state[kind]];
    for (const { number, size } of (await log.segments()).toReversed()) {
      const offset = number === tail.segment ? tail.offset : 0;
      const bytes = number >= tail.segment && size > offset && (await log.read(number, offset, size - offset));
      if (!bytes) continue;
      const name = `${id}-0-${sha256Hex(bytes)}.torn`;
      await putChecked(stores.salvage, name, bytes);
      await log.cut(number, offset);
      names.push(name);
    }
  }
  return names;
}
