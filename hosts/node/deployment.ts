// Finds a project's deployment on this machine, and the providers and keys that go with it.
import { existsSync } from 'node:fs';
import { fromUtf8, toUtf8 } from '../portable/bytes.js';
import { ForewritError } from '../portable/errors.js';
import type { Signer } from '../portable/signer.js';
import { DEFAULT_DEADLINE_MS, type Surroundings } from './evidence/coordinator.js';
import { postgresUrl, type Replica } from './fleet.js';
import type { Site } from './gate/normal-forms.js';
import { serviceKeyring } from './keys/keyring.js';
import { configuredAgent, findLayout, type Layout, ownPaths } from './layout.js';
import { nodePlatform } from './platform.js';
import type { Clock, Providers } from './ports.js';
import { localProviders } from './providers/local.js';
import { realDisk } from './providers/real-disk.js';
import { AgentKeys } from './signers/agent-keys.js';
import { nodeTimers } from './timers.js';

const HOME_FORMAT = 'forewrit-home/1\n';

export interface DeploymentOptions {
  /** The folder that holds `.forewrit`. By default, the current one. */
  dir?: string | undefined;
  /** Signs seals, in place of the receipt key's file. The signer authorization must grant its key that role. */
  signer?: Signer | undefined;
  /** Likewise for unattended recovery. */
  recoverySigner?: Signer | undefined;
  /** The socket of an SSH agent that holds service keys. By default, FOREWRIT_SSH_AGENT or the file `ssh-agent`. */
  sshAgent?: string | undefined;
  /** The URL of the database that holds the state. By default, FOREWRIT_POSTGRES_URL or the file `postgres-url`. */
  postgres?: string | undefined;
  clock?: Clock | undefined;
  /** How long any provider may take. A call is denied within twice this. By default 5,000. */
  deadlineMs?: number | undefined;
  /** Replaces or wraps the providers that the deployment would use. */
  providers?: ((usual: Providers) => Providers) | undefined;
}

export interface Deployment extends Surroundings {
  layout: Layout;
  site: Site;
  /** Only where the state is in PostgreSQL. */
  replica?: Replica | undefined;
  agent?: AgentKeys | undefined;
}

export const siteOf = (layout: Layout): Site => ({ dir: layout.dir, own: ownPaths(layout) });

export async function openDeployment(
  options: DeploymentOptions = {},
  layout: Layout = findLayout(options.dir ?? '.'),
): Promise<Deployment> {
  return openOn(postgresUrl(layout, options.postgres), options, layout);
}

/** Whatever URL is configured. Only a move to PostgreSQL may use it. */
export const openLocalDeployment = (options: DeploymentOptions, layout: Layout): Promise<Deployment> =>
  openOn(undefined, options, layout);

export async function withOpenDeployment<Result>(
  layout: Layout,
  work: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  const deployment = await openDeployment({}, layout);
  try {
    return await work(deployment);
  } finally {
    await deployment.providers.close();
  }
}

async function openOn(url: string | undefined, options: DeploymentOptions, layout: Layout): Promise<Deployment> {
  const { deadlineMs = DEFAULT_DEADLINE_MS, clock = Date } = options;
  if (!(deadlineMs >= 1 && deadlineMs <= 600_000))
    throw new ForewritError('OPTION-INVALID', 'deadlineMs must be from 1 to 600,000');
  await claimHome(layout);
  const socket = options.sshAgent ?? configuredAgent(layout);
  const agent = socket === undefined ? undefined : await AgentKeys.open(socket, deadlineMs);
  const { providers: usual, replica } =
    url === undefined
      ? { providers: localProviders(realDisk, layout), replica: undefined }
      : await (await import('./postgres/providers.js')).openReplica(url, layout, deadlineMs);
  const providers = options.providers?.(usual) ?? usual;
  const keyring = serviceKeyring(layout.keys, [options.signer, options.recoverySigner], agent);
  return {
    layout,
    site: siteOf(layout),
    replica,
    agent,
    providers,
    keyring,
    platform: nodePlatform(),
    clock,
    timers: nodeTimers,
    deadlineMs,
  };
}

/** A copy of the project would look like a rollback of the original, and block both. So state knows its one folder. */
async function claimHome(layout: Layout): Promise<void> {
  const path = `${layout.state}/home`;
  const here = realDisk.identify(layout.dir);
  const recorded = realDisk.read(path);
  const home = recorded && fromUtf8(recorded).slice(HOME_FORMAT.length, -1);
  if (home && realDisk.identify(home) === here) return;
  if (home && holdsDeployment(home, layout.deployment)) {
    const advice = 'Use that folder, or move it here. To check this copy, run `forewrit verify` on it';
    throw new ForewritError('DEPLOYMENT-COPIED', `this is a copy of the deployment that runs in ${home}. ${advice}`);
  }
  if (existsSync(layout.state)) await realDisk.replace(path, toUtf8(`${HOME_FORMAT}${here}\n`));
}

function holdsDeployment(dir: string, deployment: string): boolean {
  try {
    return findLayout(dir).deployment === deployment;
  } catch {
    return false;
  }
}
