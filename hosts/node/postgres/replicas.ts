// Adding a replica to a fleet, and taking one's stream over. Neither needs a person's key.
import { existsSync } from 'node:fs';
import type { Authority } from '../../portable/authority.js';
import { randomHex } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import type { Trust } from '../../portable/trust.js';
import { install } from '../admin/install.js';
import { prepareFolders, requireExtends } from '../admin/join.js';
import { streamsInFiles } from '../admin/rebuild-state.js';
import { type Deployment, withOpenDeployment } from '../deployment.js';
import { signsReceipts } from '../evidence/commit.js';
import { Coordinator } from '../evidence/coordinator.js';
import { record, whenHealthy } from '../evidence/record.js';
import { loadRelease } from '../evidence/releases.js';
import type { Layout } from '../layout.js';
import { LOG_KINDS, type StreamState } from '../ports.js';
import { localProviders, statePath } from '../providers/local.js';
import { realDisk } from '../providers/real-disk.js';
import { call, type Database } from './database.js';
import { putStateAside } from './move.js';
import { type RegisteredStream, registeredStreams, requireRegistration } from './registry.js';
import { newSeat, readSeat, writeSeat } from './seat-file.js';

export interface Joined {
  /** Undefined if this machine has no receipt key that the active release authorizes. Then nothing has changed. */
  replica: string | undefined;
  authority: Authority;
}

/** It can be repeated: a machine that has a stream keeps it. */
export async function joinFleet(database: Database, layout: Layout, name?: string, trust?: Trust): Promise<Joined> {
  const { authority: digest } = await requireRegistration(database, layout.deployment);
  const streams = await registeredStreams(database, layout.deployment);
  const own = ownStream(layout, streams);
  const { authority, hasKey } = await withOpenDeployment(layout, async (deployment) => {
    const authority = await loadRelease(deployment.platform, deployment.providers, digest);
    return {
      authority,
      hasKey: authority.liveGrants.some((grant) => signsReceipts(grant) && deployment.keyring(grant)),
    };
  });
  if (trust) requireExtends(authority, trust.trustFile, "the database's release");
  if (own) return { replica: own.replica as string, authority };
  const seat = newSeat(name ?? randomHex(3));
  const withLogsHere = streamsInFiles({ layout });
  if (withLogsHere.length > 0 && !streams.some(({ state }) => withLogsHere.includes(state.id))) {
    const problem = 'this folder has a log that the database does not know, so its state was lost';
    throw new ForewritError('STATE-MISSING', `${problem}. Run \`forewrit recover\``);
  }
  // A machine that was fenced still has the files of the stream that it lost.
  const inFiles = readSeat(layout) ? [] : withLogsHere;
  const taken = streams.find(
    ({ replica, state }) => replica === seat.replica || (replica !== null && inFiles.includes(state.id)),
  );
  if (taken) {
    const problem = inFiles.includes(taken.state.id) ? 'this folder holds the log of' : 'there is already a';
    const advice = `To go on with its stream here, run \`forewrit postgres takeover ${taken.replica}\``;
    throw new ForewritError('REPLICA-EXISTS', `${problem} replica ${taken.replica}. ${advice}`);
  }
  if (!hasKey) return { replica: undefined, authority };
  await prepareFolders(layout);
  await writeSeat(layout, seat);
  await withOpenDeployment(layout, (deployment) => install(deployment, authority));
  return { replica: seat.replica, authority };
}

export interface Takeover {
  target: RegisteredStream;
  /** Whether the stream's logs reach their protected heads here. */
  hasFiles: boolean;
  /** Whether this machine writes another stream. */
  servesAnother: boolean;
}

/** `which` is a replica's name or a stream's id. It changes nothing. */
export async function planTakeover(database: Database, layout: Layout, which: string): Promise<Takeover> {
  const { keepsLogs } = await requireRegistration(database, layout.deployment);
  const streams = await registeredStreams(database, layout.deployment);
  const target = streams.find(
    ({ replica, state, status }) => status !== 'given-up' && [replica, state.id].includes(which),
  );
  if (!target) {
    const advice = 'See `forewrit postgres replicas`';
    throw new ForewritError('NOT-FOUND', `there is no replica or stream ${JSON.stringify(which)}. ${advice}`);
  }
  const local = localProviders(realDisk, layout);
  const localStream = existsSync(statePath(layout)) ? (await local.state.read())?.stream.id : undefined;
  if (localStream !== undefined && !streams.some(({ state }) => state.id === localStream))
    throw new ForewritError('NOT-MOVED', 'this machine has a local stream. Run `forewrit postgres move` first');
  const reaches = async ({ id, ...tails }: StreamState): Promise<boolean> => {
    for (const kind of LOG_KINDS) {
      const { size, segment, offset } = tails[kind];
      if (size > 0 && !(await local.log(id, kind).read(segment, offset - 1, 1))?.length) return false;
    }
    return true;
  };
  const own = ownStream(layout, streams);
  return { target, hasFiles: keepsLogs || (await reaches(target.state)), servesAnother: !!own && own !== target };
}

/** Fences the stream's owner, and makes this machine its owner. */
export async function takeSeat(
  database: Database,
  layout: Layout,
  { state, replica }: RegisteredStream,
): Promise<void> {
  const seat = newSeat(replica ?? state.id);
  await prepareFolders(layout);
  await writeSeat(layout, seat);
  await putStateAside(layout);
  await call(database, 'take_over', layout.deployment, state.id, seat.seat, seat.replica);
}

/** Settles what the old owner left, such as a commit that it had appended and can now never advance to. */
export async function settle(deployment: Deployment): Promise<void> {
  const coordinator = await Coordinator.open(deployment, false);
  await whenHealthy(coordinator, () => record(coordinator, []));
}

/** Fences the stream's owner. The stream stays registered at its protected head, and can never grow again. */
export async function closeStream(database: Database, layout: Layout, { state }: RegisteredStream): Promise<void> {
  await call(database, 'take_over', layout.deployment, state.id, null, null);
  await putStateAside(layout);
}

function ownStream(layout: Layout, streams: RegisteredStream[]): RegisteredStream | undefined {
  const stored = readSeat(layout);
  return stored && streams.find(({ seat }) => seat === stored.seat);
}
