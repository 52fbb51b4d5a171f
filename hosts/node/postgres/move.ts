// Moves a machine's local state into PostgreSQL. Under the stream's lock:
//   1. Copy everything in one transaction.   2. Mark the seat as moving.   3. Put the local state aside.
//   4. Commit.   5. Put aside the logs that the database now holds.   6. Unmark the seat.
// Before 2 nothing has changed. From 2 to 6 no gate opens, and the same command finishes the move.
// Local state ends before the database's begins, so at no time do both permit calls.
import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { fromUtf8 } from '../../portable/bytes.js';
import { ForewritError } from '../../portable/errors.js';
import { streamsInFiles } from '../admin/rebuild-state.js';
import { type Deployment, openLocalDeployment } from '../deployment.js';
import { Coordinator } from '../evidence/coordinator.js';
import { formerHeads } from '../evidence/former-heads.js';
import { whenHealthy } from '../evidence/record.js';
import { newStream, requireState } from '../evidence/state.js';
import type { Layout } from '../layout.js';
import { type Blobs, LOG_KINDS, type ProtectedState, type State } from '../ports.js';
import { statePath } from '../providers/local.js';
import { LocalState } from '../providers/local-state.js';
import { realDisk } from '../providers/real-disk.js';
import type { Database, Sql } from './database.js';
import { evidenceStores } from './providers.js';
import { findRegistration, keepsLogs, registeredStreams } from './registry.js';
import { COMMAND_TIMEOUT_MS } from './schema.js';
import { Seat, type SeatName } from './seat.js';
import { FIRST_REPLICA, newSeat, readSeat, writeSeat } from './seat-file.js';
import { seatState } from './state.js';
import { PostgresBlobs, PostgresNonces, PostgresSessions } from './stores.js';

const CHUNK_BYTES = 1 << 20;
const HOUR_MS = 3_600_000;

const asidePath = (layout: Layout): string => `${statePath(layout)}.moved`;

export interface Moved {
  replica: string;
  /** False if it had moved already. */
  moved: boolean;
  logs: boolean;
}

export async function move(database: Database, layout: Layout, name?: string): Promise<Moved> {
  const stored = readSeat(layout);
  const logs = await keepsLogs(database, layout.deployment);
  if (stored && !stored.moving) return { replica: stored.replica, moved: false, logs };
  const seat = stored ? { seat: stored.seat, replica: stored.replica } : newSeat(name ?? FIRST_REPLICA);
  const local = await openLocalDeployment({ deadlineMs: COMMAND_TIMEOUT_MS }, layout);
  const moveLocked = async (state: State): Promise<void> => {
    if (!(await registeredStreams(database, layout.deployment)).some((stream) => stream.seat === seat.seat)) {
      await database.transaction(async (sql) => {
        await copyAll(sql, seat, local, state, logs);
        await writeSeat(layout, { ...seat, moving: true });
        await putStateAside(layout);
      });
    }
    if (logs)
      for (const folder of [layout.primary, layout.fallback, layout.cases])
        await putAside(folder, `${layout.data}/moved/${basename(folder)}`);
    await writeSeat(layout, seat);
  };
  try {
    if (stored && !existsSync(statePath(layout))) {
      // It was healthy when it was put aside, and nothing can have changed it since.
      await moveLocked(requireState(new LocalState(realDisk, asidePath(layout)).read()));
    } else {
      const coordinator = await Coordinator.open(local, false);
      await coordinator.followLogs();
      await whenHealthy(coordinator, () => moveLocked(coordinator.snapshot.state));
    }
  } finally {
    await local.providers.close();
  }
  return { replica: seat.replica, moved: true, logs };
}

/** A gate that still runs on the local state finds none from here on, and denies. */
export const putStateAside = (layout: Layout): Promise<void> => putAside(statePath(layout), asidePath(layout));

async function putAside(path: string, aside: string): Promise<void> {
  if (!existsSync(path)) return;
  await mkdir(dirname(aside), { recursive: true });
  await rename(path, aside);
  for (const changed of [aside, path]) await realDisk.flush(changed);
}

async function copyAll(sql: Sql, name: SeatName, local: Deployment, state: State, logs: boolean): Promise<void> {
  const { layout, providers } = local;
  const seat = new Seat(sql, layout.deployment, name);
  await requireRoom(sql, layout, state);
  for (const shelf of ['artifacts', 'waiting'] as const)
    await copyBlobs(providers[shelf], new PostgresBlobs(seat, shelf));
  await copyNonces(`${layout.state}/nonces`, new PostgresNonces(seat));
  const sessions = new PostgresSessions(seat);
  for (const { name } of realDisk.list(`${layout.state}/sessions`))
    if (/^[0-9a-f]{64}$/.test(name)) await sessions.add(name, await providers.sessions.read(name));
  if (logs) await copyEvidence(local, seat);

  const target = seatState(
    seat,
    () => false,
    async () => {},
  );
  await register(target.state, state, logs ? await formerStreams(local, sql, state) : []);
  const { generation, exit } = await providers.latch.read();
  if (generation === 0) return;
  await target.latch.set('moving', generation - 1);
  await target.latch.clear(generation, exit as string);
}

/** The log of a stream that is not registered counts as one that is being started, which a gate may still cut. */
async function formerStreams({ providers, layout }: Deployment, sql: Sql, { stream }: State): Promise<string[]> {
  const known = [stream, ...(await registeredStreams(sql, layout.deployment)).map(({ state }) => state)];
  const former = new Set((await formerHeads(providers)).map(({ store }) => store.split('/')[0] as string));
  return [...former].filter((id) => !known.some((other) => other.id === id));
}

/** Each of the `former` streams is given up for the next, as it once was. */
async function register(target: ProtectedState, state: State, former: string[]): Promise<void> {
  const steps = [...former.map((id) => ({ ...state, stream: newStream(id) })), state];
  await target.create(steps[0] as State);
  for (const [index, next] of steps.slice(1).entries()) {
    if (await target.advance(steps[index] as State, next)) continue;
    throw new ForewritError('FLEET-RETIRING', 'the fleet is retiring a receipt key. Run this again once it has');
  }
}

async function requireRoom(sql: Sql, { deployment }: Layout, { authority, stream }: State): Promise<void> {
  if ((await registeredStreams(sql, deployment)).some(({ state }) => state.id === stream.id)) {
    const advice = `Put the newer files back; or run \`forewrit postgres takeover ${stream.id}\``;
    throw new ForewritError('STREAM-EXISTS', `this machine's files are from before its move. ${advice}`);
  }
  const registration = await findRegistration(sql, deployment);
  if (registration && registration.authority !== authority) {
    const advice = 'Activate the newer of the two on both, then run this again';
    throw new ForewritError('RELEASE-OUT-OF-ORDER', `the fleet and this machine run different releases. ${advice}`);
  }
}

async function copyBlobs(from: Blobs, to: Blobs): Promise<void> {
  for (const { name } of await from.list()) {
    const bytes = await from.get(name);
    if (bytes) await to.put(name, bytes);
  }
}

/** Each local journal is named for the hour in which its claims lapse. */
async function copyNonces(folder: string, to: PostgresNonces): Promise<void> {
  for (const { name } of realDisk.list(folder)) {
    const hour = /^v1-(\d+)$/.exec(name)?.[1];
    if (hour === undefined) throw new ForewritError('STATE-VERSION', `${folder}/${name} is not a journal of nonces`);
    const digests = fromUtf8(realDisk.read(`${folder}/${name}`) ?? new Uint8Array()).match(/[0-9a-f]{64}/g) ?? [];
    const until = Number(hour) * HOUR_MS;
    // The fleet may have spent some of them too.
    if (!(await to.claimDigests(digests, until, 0))) for (const one of digests) await to.claimDigests([one], until, 0);
  }
}

async function copyEvidence(local: Deployment, seat: Seat): Promise<void> {
  const { providers } = local;
  const target = evidenceStores(seat);
  for (const shelf of ['history', 'salvage'] as const) await copyBlobs(providers[shelf], target[shelf]);
  for (const stream of streamsInFiles(local)) {
    for (const kind of LOG_KINDS) {
      const [from, to] = [providers.log(stream, kind), target.log(stream, kind)];
      for (const { number, size } of await from.segments()) {
        for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
          const bytes = await from.read(number, offset, CHUNK_BYTES);
          if (!bytes || Buffer.compare(await to.append(number, offset, bytes), bytes) !== 0)
            throw new ForewritError('LOG-NOT-WRITTEN', `segment ${number} of ${stream} was not copied as it is`);
        }
      }
    }
  }
  for (const file of await providers.cases.files()) {
    for (let offset = 0; ; offset += CHUNK_BYTES) {
      const bytes = await providers.cases.read(file.name, offset, CHUNK_BYTES);
      if (!bytes?.length) break;
      await target.cases.appendTo(file, bytes);
    }
  }
}
