// What the database says of a deployment as a whole. It needs no seat.
import { ForewritError } from '../../portable/errors.js';
import type { Floors } from '../../portable/formats.js';
import type { StreamState } from '../ports.js';
import type { Sql } from './database.js';

export interface Registration {
  authority: string;
  floors: Floors;
  keepsLogs: boolean;
}

export interface RegisteredStream {
  /** closed: by a takeover without its files. given-up: by an attended recovery. */
  status: 'open' | 'closed' | 'given-up';
  /** Null once no replica holds it, like `seat`. */
  replica: string | null;
  seat: string | null;
  /** The trusted time of its last commit. */
  time: number;
  state: StreamState;
}

export async function findRegistration(sql: Sql, deployment: string): Promise<Registration | undefined> {
  const text = 'select authority, floors, keeps_logs as "keepsLogs" from forewrit.deployments where id = $1';
  return (await sql.rows<Registration>(text, [deployment]))[0];
}

export async function requireRegistration(sql: Sql, deployment: string): Promise<Registration> {
  const registration = await findRegistration(sql, deployment);
  if (registration) return registration;
  const advice = 'Check the URL; or, where the deployment runs, run `forewrit postgres move`';
  throw new ForewritError('NOT-IN-POSTGRES', `the database does not hold deployment ${deployment}. ${advice}`);
}

/** For a deployment that is not there yet, what it will do. */
export async function keepsLogs(sql: Sql, deployment: string): Promise<boolean> {
  const text = `select coalesce((select keeps_logs from forewrit.deployments where id = $1), keeps_logs) as keeps from forewrit.setup`;
  return (await sql.rows<{ keeps: boolean }>(text, [deployment]))[0]?.keeps === true;
}

export function registeredStreams(sql: Sql, deployment: string): Promise<RegisteredStream[]> {
  return sql.rows(
    `select s.status, t.replica, t.id as seat, s.highest as time, s.state from forewrit.streams s
     left join forewrit.seats t on t.deployment = s.deployment and t.stream = s.id and not t.fenced
     where s.deployment = $1 order by t.replica, s.id`,
    [deployment],
  );
}
