import { ForewritError } from '../../portable/errors.js';
import { type Deployment, withOpenDeployment } from '../deployment.js';
import { Coordinator } from '../evidence/coordinator.js';
import { findLayout } from '../layout.js';

export async function withDeployment<Result>(
  dir: string,
  work: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  try {
    return await withOpenDeployment(findLayout(dir), work);
  } catch (error) {
    const { code, message, cause } = error as ForewritError;
    if (code !== 'STATE-NOT-ADVANCED') throw error;
    // Where a database refused the advance, its reason says what to do next.
    if (cause !== undefined) throw cause instanceof ForewritError ? cause : error;
    throw new ForewritError(code, `${message}, because another replica changed it first. Run the command again`);
  }
}

/** A command permits no call, so it checks only the signatures that cover the newest log. It does that before it locks. */
export async function openCoordinator(deployment: Deployment): Promise<Coordinator> {
  const coordinator = await Coordinator.open(deployment, false);
  await coordinator.followLogs();
  return coordinator;
}

export function withCoordinator<Result>(
  dir: string,
  work: (coordinator: Coordinator, deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  return withDeployment(dir, async (deployment) => work(await openCoordinator(deployment), deployment));
}
