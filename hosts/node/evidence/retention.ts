import type { CaseFile, Cases } from '../ports.js';
import type { Coordinator } from './coordinator.js';

/** The files whose newest case is past the policy's retention time. */
export async function expiredCases(coordinator: Coordinator, cases: Cases): Promise<CaseFile[]> {
  const { settings, expires } = coordinator.authority;
  const now = coordinator.now();
  // A clock that is past the authority's expiry may simply be wrong, and deleting cannot be undone.
  if (settings.caseRetention === null || now >= expires) return [];
  const latest = now - settings.caseRetention;
  return (await coordinator.deadline.within('case store', cases.files())).filter(({ modified }) => modified < latest);
}

export async function deleteExpiredCases(coordinator: Coordinator): Promise<void> {
  const { cases } = coordinator.providers;
  if ((await expiredCases(coordinator, cases)).length === 0) return;
  // Under the lock, so that no case is added to a file as it goes.
  await coordinator.locked(async () => {
    for (const { name } of await expiredCases(coordinator, cases))
      await coordinator.deadline.write('case store', cases.remove(name));
  });
}
