import { type Deployment, openDeployment } from '../deployment.js';
import { Coordinator } from '../evidence/coordinator.js';

export async function withDeployment<Result>(
  dir: string,
  work: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  const deployment = await openDeployment({ dir });
  try {
    return await work(deployment);
  } finally {
    await deployment.providers.close();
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
