// One replica's providers. The lock stays on the machine: it orders the processes that share a seat, and the
// database's check of the seat keeps every other machine out.
import { existsSync } from 'node:fs';
import { ForewritError } from '../../portable/errors.js';
import { storeOf } from '../evidence/state.js';
import { type Replica, seatPath } from '../fleet.js';
import type { Layout } from '../layout.js';
import type { Log, Providers } from '../ports.js';
import { localProviders, statePath } from '../providers/local.js';
import { realDisk } from '../providers/real-disk.js';
import { PostgresCases, PostgresLog } from './files.js';
import { findRegistration, keepsLogs } from './registry.js';
import { withReleaseCopies } from './release-copies.js';
import { excessOf } from './roles.js';
import { openDatabase } from './schema.js';
import { Seat } from './seat.js';
import { FIRST_REPLICA, newSeat, readSeat, writeSeat } from './seat-file.js';
import { seatState } from './state.js';
import { PostgresBlobs, PostgresNonces, PostgresSessions } from './stores.js';

export async function openReplica(
  url: string,
  layout: Layout,
  deadlineMs: number,
): Promise<{ providers: Providers; replica: Replica }> {
  const stored = readSeat(layout);
  if (stored?.moving)
    throw new ForewritError('MOVE-UNFINISHED', 'a move to PostgreSQL has not finished. Run `forewrit postgres move`');
  const database = await openDatabase(url, deadlineMs);
  try {
    if (!stored && existsSync(statePath(layout)))
      throw notMoved(!!(await findRegistration(database, layout.deployment)));
    const seat = new Seat(database, layout.deployment, stored ?? newSeat(FIRST_REPLICA));
    const keepSeat = async (): Promise<void> => {
      if (!existsSync(seatPath(layout))) await writeSeat(layout, seat.name);
    };
    const local = localProviders(realDisk, layout);
    const logs = await keepsLogs(database, layout.deployment);
    const providers: Providers = {
      ...local,
      ...seatState(seat, () => database.isRemote, keepSeat),
      nonces: new PostgresNonces(seat),
      sessions: new PostgresSessions(seat),
      artifacts: new PostgresBlobs(seat, 'artifacts'),
      waiting: new PostgresBlobs(seat, 'waiting'),
      ...(logs ? evidenceStores(seat) : { log: (stream, kind) => whileHeld(seat, local.log(stream, kind)) }),
      close: () => database.close().finally(() => local.close()),
    };
    const replica: Replica = {
      name: seat.name.replica,
      database: database.shown,
      keepsLogs: logs,
      ownsSchema: async () => (await excessOf(database)) !== undefined,
    };
    return { providers: withReleaseCopies(providers, layout), replica };
  } catch (error) {
    await database.close();
    throw error;
  }
}

export function evidenceStores(seat: Seat) {
  return {
    log: ((stream, kind) => new PostgresLog(seat, storeOf(stream, kind))) as Providers['log'],
    cases: new PostgresCases(seat),
    history: new PostgresBlobs(seat, 'history'),
    salvage: new PostgresBlobs(seat, 'salvage'),
  };
}

/** The stream's new owner may have the same files, so a replica that knows that it is fenced leaves them alone. */
function whileHeld(seat: Seat, log: Log): Log {
  const held =
    <Args extends unknown[], Result>(write: (...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      seat.requireHeld();
      return write.apply(log, args);
    };
  return {
    get location() {
      return log.location;
    },
    segments: () => log.segments(),
    read: (segment, offset, length) => log.read(segment, offset, length),
    append: held(log.append),
    rewrite: held(log.rewrite),
    cut: held(log.cut),
  };
}

function notMoved(isInDatabase: boolean): ForewritError {
  const problem = isInDatabase
    ? 'the database holds this deployment, but this machine has local state for it: it has not moved, or its files were restored from before it did'
    : "a PostgreSQL URL is configured, but this deployment's state is local";
  return new ForewritError('NOT-MOVED', `${problem}. Run \`forewrit postgres move\``);
}
