// The ports that a deployment gives a dispatcher, and the reading back of what the dispatcher wrote to its log.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Event } from '../../../core/codes.js';
import { fromUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Receipt } from '../../portable/formats.js';
import { auditStream } from '../evidence/audit.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { record, whenHealthy } from '../evidence/record.js';
import type { ProjectLayout } from '../layout.js';
import type { Clock } from '../ports.js';
import { FileBlobs } from '../providers/file-blobs.js';
import { realDisk } from '../providers/real-disk.js';
import type { AttemptStore, DispatcherOptions } from './ports.js';

/** The receipts of dispatch events, and the time from which the log is here to be read. */
export interface DispatchHistory {
  receipts: Receipt[];
  since: number;
}

/** Each keeps its attempts in a folder of its own, and accounts for those alone. */
export type Origin = 'standalone' | 'gate';

export const attemptsPath = ({ data }: ProjectLayout, origin: Origin): string =>
  join(data, origin === 'gate' ? 'actions' : 'attempts');

/** A clock that is set back cannot revive what the deployment has seen expire. */
export const trustedClock = (coordinator: Coordinator): Clock => ({
  now: () => Math.max(coordinator.now(), coordinator.snapshot.state.time.highest),
});

export function deploymentPorts(
  coordinator: Coordinator,
  layout: ProjectLayout,
  origin: Origin = 'standalone',
): Pick<DispatcherOptions, 'log' | 'nonces' | 'attempts' | 'clock'> {
  return {
    log: { record: (note) => whenHealthy(coordinator, () => record(coordinator, [note])) },
    nonces: coordinator.providers.nonces,
    attempts: attemptFolder(attemptsPath(layout, origin)),
    clock: trustedClock(coordinator),
  };
}

/** Each file is written once, in one trip to the disk. One that a crash tore reads as absent, and nothing has followed it. */
function attemptFolder(folder: string): AttemptStore {
  const files = new FileBlobs(realDisk, folder);
  return {
    get: (name) => files.get(name),
    list: () => files.list(),
    async put(name, bytes) {
      if (!existsSync(folder)) await realDisk.makeFolder(folder);
      const stored = await realDisk.append(join(folder, name), 0, bytes);
      if (Buffer.compare(stored, bytes) !== 0) throw new Error('an attempt was not stored as it was written');
    },
  };
}

/** Throws unless the log verifies. */
export async function readHistory(coordinator: Coordinator, origin: Origin = 'standalone'): Promise<DispatchHistory> {
  await whenHealthy(coordinator, async () => {});
  const fault = await auditStream(coordinator);
  if (fault) throw new ForewritError(fault.code, 'the log does not verify. Run `forewrit verify`');
  const follower = coordinator.followers.primary;
  const tail = coordinator.snapshot.state.stream.primary;
  const history: DispatchHistory = { receipts: [], since: Number.POSITIVE_INFINITY };
  for (const { number, size } of await follower.segments()) {
    if (number > tail.segment) break;
    const bytes = await follower.read(number, 0, number === tail.segment ? tail.offset : size);
    const lines = fromUtf8(bytes ?? new Uint8Array()).split('\n');
    if (lines[1]) history.since = Math.min(history.since, JSON.parse(lines[1]).time);
    for (const line of lines) if (line.includes('"event":"dispatch-')) history.receipts.push(JSON.parse(line));
  }
  // Only a gate's attempts point at an allow. A review says nothing of where its attempt came from.
  const isOwn = ({ event, allow }: Receipt): boolean =>
    event === Event.DISPATCH_REVIEW || (allow !== undefined) === (origin === 'gate');
  return { ...history, receipts: history.receipts.filter(isOwn) };
}
