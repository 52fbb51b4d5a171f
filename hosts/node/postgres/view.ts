import { sealedHeads } from '../evidence/state.js';
import type { FleetView } from '../fleet.js';
import type { LogKind } from '../ports.js';
import { segmentName } from '../providers/file-log.js';
import { readSegment } from './files.js';
import { registeredStreams, requireRegistration } from './registry.js';
import { openDatabase } from './schema.js';

export async function viewOf(url: string, deployment: string): Promise<FleetView> {
  const database = await openDatabase(url);
  try {
    const { floors } = await requireRegistration(database, deployment);
    // The heads are read first, so that the segments reach them however the replicas go on.
    const known = (await registeredStreams(database, deployment)).flatMap(({ state }) => sealedHeads(state));
    const files = await database.rows<{ store: string; segment: number; size: number }>(
      `select store, segment, size from forewrit.files where deployment = $1 and name = '' order by store, segment`,
      [deployment],
    );
    const segments = files.map(({ store, segment, size }) => {
      const name = segmentName(...(store.split('/') as [string, LogKind]), segment);
      const read = async (offset: number, length: number): Promise<Uint8Array> => {
        const wanted = Math.max(0, Math.min(length, size - offset));
        const bytes = await readSegment(database, deployment, store, segment, offset, wanted);
        if (!bytes) throw new Error(`${name} went away while it was being read`);
        return bytes;
      };
      return { name, size, read };
    });
    return { known, rootDigest: floors['trust-root'].digest, segments, close: () => database.close() };
  } catch (error) {
    await database.close();
    throw error;
  }
}
