// Verifies both logs of a stream from their first segment to their protected tails, through the log's port.
import type { LogFault } from '../../portable/faults.js';
import { judgeLog } from '../../portable/log-verdict.js';
import { type Scanned, scanFile } from '../../portable/scan.js';
import { LOG_KINDS } from '../ports.js';
import type { Coordinator } from './coordinator.js';
import type { Follower } from './follower.js';
import { sealedHeads } from './state.js';

const CHUNK_BYTES = 256 << 10;

/**
 * `pause` is awaited between chunks, and may throw to stop it.
 * Without the lock, a prune that runs meanwhile can make it throw or report a missing segment.
 */
export async function auditStream(coordinator: Coordinator, pause?: () => Promise<void>): Promise<LogFault | null> {
  const { authority, followers } = coordinator;
  const { stream } = coordinator.snapshot.state;
  const known = sealedHeads(stream);
  const scanned: Scanned[] = [];
  for (const kind of LOG_KINDS) {
    const tail = stream[kind];
    for (const { number, size } of await followers[kind].segments()) {
      if (number > tail.segment) break;
      const chunks = readSegment(followers[kind], number, number === tail.segment ? tail.offset : size, pause);
      const file = await scanFile(authority, `${followers[kind].store} segment ${number}`, chunks, {
        quick: true,
        known,
      });
      if (file.fault) return file.fault;
      scanned.push(file);
    }
  }
  return judgeLog(authority, scanned, known).fault;
}

export async function* readSegment(
  follower: Follower,
  segment: number,
  size: number,
  pause?: () => Promise<void>,
): AsyncGenerator<Uint8Array> {
  for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
    const bytes = await follower.read(segment, offset, Math.min(CHUNK_BYTES, size - offset));
    if (!bytes) throw new Error(`segment ${segment} went away while it was being read`);
    yield bytes;
    await pause?.();
  }
}
