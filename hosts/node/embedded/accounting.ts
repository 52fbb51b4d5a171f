// The attempts of a deployment's own gates, for the commands. These have no provider and no context, so they send nothing.
import { existsSync } from 'node:fs';
import { ForewritError } from '../../portable/errors.js';
import type { Deployment } from '../deployment.js';
import type { Account } from '../dispatch/accounts.js';
import { attemptsPath } from '../dispatch/deployment-ports.js';
import type { Reconciliation } from '../dispatch/reconcile.js';
import { settingsPath } from '../dispatch/settings.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { Waiting } from '../gate/waiting.js';
import { missingSeats } from './papers.js';
import { Quorums } from './quorums.js';
import { listSeats } from './seats.js';
import { Stage } from './stage.js';

async function withStage<Result>(
  coordinator: Coordinator,
  { layout }: Deployment,
  work: (stage: Stage) => Promise<Result>,
): Promise<Result> {
  const stage = new Stage(coordinator, new Waiting(coordinator.providers.waiting, coordinator.deadline), new Map(), {
    layout,
  });
  return work(stage).finally(() => stage.close());
}

export const reconcileOwn = (
  coordinator: Coordinator,
  deployment: Deployment,
  close?: string[],
): Promise<Reconciliation> => withStage(coordinator, deployment, (stage) => stage.reconcile(close));

/** The attempt of the request that `id` starts. Throws, saying what comes next, if that request is still waiting. */
export async function ownAttempt(
  coordinator: Coordinator,
  deployment: Deployment,
  id: string,
): Promise<Account | undefined> {
  const hasProfiles = coordinator.authority.release.policy.body.payload.approvals !== undefined;
  if (!hasProfiles && !existsSync(attemptsPath(deployment.layout, 'gate'))) return undefined;
  const accounts = await withStage(coordinator, deployment, (stage) => stage.accounts());
  const account = accounts.findLast(({ requestId }) => requestId?.startsWith(id));
  if (account) return account;
  const waiting = new Waiting(coordinator.providers.waiting, coordinator.deadline);
  const entry = (await waiting.entries()).find((candidate) => candidate.id.startsWith(id) && !candidate.answered);
  const gathered = entry && (await new Quorums(coordinator, waiting).read(entry));
  if (!gathered && existsSync(settingsPath(deployment.layout))) return undefined;
  if (!gathered) {
    throw new ForewritError(
      'REQUEST-UNKNOWN',
      `request ${id} is not waiting, and was not dispatched from this machine. See \`forewrit pending\` and \`forewrit log\``,
    );
  }
  const missing = missingSeats(gathered.papers);
  const standing = missing.length > 0 ? `still needs ${listSeats(missing)}` : 'has all its approvals';
  const advice = `Only the application knows its execution context: repeat the call there, or use gate.resume('${entry.id}')`;
  throw new ForewritError('REQUEST-WAITING', `request ${entry.id} ${standing}. ${advice}`);
}
