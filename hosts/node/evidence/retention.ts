import type { Coordinator } from './coordinator.js';

/** Deletes each file of cases whose newest case is past the policy's retention time. Gives how many went. */
export async function deleteExpiredCases(coordinator: Coordinator): Promise<number> {
  const { authority, deadline, providers } = coordinator;
  const { caseRetention } = authority.settings;
  const now = coordinator.now();
  // A clock that is past the authority's expiry may simply be wrong, and deleting cannot be undone.
  if (caseRetention === null || now >= authority.expires) return 0;
  const expired = async (): Promise<string[]> => {
    const files = await deadline.within('case store', providers.cases.files());
    return files.filter(({ modified }) => modified + caseRetention < now).map(({ name }) => name);
  };
  if ((await expired()).length === 0) return 0;
  // Under the lock, so that no case is added to a file as it goes.
  return coordinator.locked(async () => {
    const names = await expired();
    for (const name of names) await deadline.write('case store', providers.cases.remove(name));
    return names.length;
  });
}
