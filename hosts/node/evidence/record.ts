import { ForewritError } from '../../portable/errors.js';
import type { Note } from '../../portable/formats.js';
import { announcements } from './announcements.js';
import { Commit } from './commit.js';
import type { Coordinator } from './coordinator.js';
import { Healer } from './healing.js';
import { describeHealth } from './health.js';

/** Runs an administrator's work under the lock, after any recovery that needs no person. Throws if the stream stays blocked. */
export function whenHealthy<Result>(coordinator: Coordinator, work: () => Promise<Result>): Promise<Result> {
  return coordinator.locked(async () => {
    const healer = new Healer(coordinator);
    if (!coordinator.isHealthy) await healer.heal();
    if (coordinator.isHealthy) return work();
    throw new ForewritError('RECOVERY-NEEDED', describeHealth(coordinator, healer.error).advice as string);
  });
}

/** One commit of events that are not decisions. Call it inside `whenHealthy`. */
export async function record(coordinator: Coordinator, events: Note[]): Promise<void> {
  const { authority, snapshot } = coordinator;
  const moment = coordinator.moment();
  const { notes, change } = announcements(authority, snapshot.state.stream, moment.clock);
  const lines = [...notes, ...events.map((event) => authority.noteLine(event))];
  if (lines.length === 0) return;
  const commit = new Commit(coordinator, 'primary', moment);
  await commit.write(commit.stamp(lines), { ...change, mode: 'normal' });
}
