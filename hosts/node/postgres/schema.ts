// Creating the schema, and admitting a connection to it.
import { ForewritError } from '../../portable/errors.js';
import { call, Database, type Sql } from './database.js';
import { grantGateRole } from './roles.js';
import { ROUTINES } from './routines.js';
import { TABLES } from './tables.js';

export const SCHEMA_VERSION = 1;
/** For commands, which may copy whole segments. A gate uses its own deadline. */
export const COMMAND_TIMEOUT_MS = 30_000;

export interface SetupOptions {
  /** An existing role that gates connect as. It gets the right to move state forward, and no other. */
  gateRole?: string | undefined;
  /** Whether the deployments that are added from now on keep logs and cases here too. Unchanged if not given. */
  logs?: boolean | undefined;
}

export interface Setup {
  version: number;
  created: boolean;
  logs: boolean;
}

/** Connect as the role that is to own the schema. It is all or nothing, and can be repeated. */
export async function setUpPostgres(url: string, { gateRole, logs }: SetupOptions = {}): Promise<Setup> {
  const database = await Database.open(url, { timeoutMs: COMMAND_TIMEOUT_MS });
  const setUp = async (sql: Sql): Promise<Setup> => {
    await sql.rows(`select pg_advisory_xact_lock(hashtextextended('forewrit', 0))`);
    const created = !(await survey(sql)).exists;
    if (created) {
      await sql.rows(`${TABLES}${ROUTINES}
        revoke all on all functions in schema forewrit from public;
        insert into forewrit.setup values (${SCHEMA_VERSION}, false);`);
    }
    await admit(sql);
    if (!(await call<boolean>(sql, 'is_owner')))
      throw new ForewritError('OWNER-NEEDED', "this needs the URL of the schema's owner, not a gate's");
    if (gateRole !== undefined) await grantGateRole(sql, gateRole);
    const [row] = await sql.rows<{ logs: boolean }>(
      'update forewrit.setup set keeps_logs = coalesce($1, keeps_logs) returning keeps_logs as logs',
      [logs],
    );
    return { version: SCHEMA_VERSION, created, logs: row?.logs === true };
  };
  return database.transaction(setUp).finally(() => database.close());
}

/** Every connection that it makes is to a primary with this schema, whose commits are durable. */
export const openDatabase = (url: string, timeoutMs = COMMAND_TIMEOUT_MS): Promise<Database> =>
  Database.open(url, { timeoutMs, admit });

export async function withDatabase<Result>(
  url: string,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  const database = await openDatabase(url);
  return work(database).finally(() => database.close());
}

interface Survey {
  exists: boolean;
  usable: boolean;
  standby: boolean;
  unlogged: boolean;
}

async function survey(sql: Sql): Promise<Survey> {
  const [row] = await sql.rows<Survey>(`
    select n.oid is not null as exists, has_schema_privilege(n.oid, 'usage') as usable, pg_is_in_recovery() as standby,
      exists (select from pg_class c where c.relnamespace = n.oid and c.relpersistence <> 'p') as unlogged
    from (select) one left join pg_namespace n on n.nspname = 'forewrit'`);
  return row as Survey;
}

async function admit(sql: Sql): Promise<void> {
  const { exists, usable, standby, unlogged } = await survey(sql);
  if (standby)
    throw new ForewritError('POSTGRES-STANDBY', 'this server is a standby, and may be behind. Connect to the primary');
  if (!exists || !usable) {
    const problem = exists ? 'this role may not use the forewrit schema' : 'this database has no forewrit schema';
    const advice = "With its owner's URL, run `forewrit postgres setup --gate-role ROLE`";
    throw new ForewritError('SCHEMA-MISSING', `${problem}. ${advice}`);
  }
  const [setup] = await sql.rows<{ version: number }>('select version from forewrit.setup');
  if (setup?.version !== SCHEMA_VERSION) {
    const problem = `the database has version ${setup?.version} of the schema, and this Forewrit knows version ${SCHEMA_VERSION}`;
    throw new ForewritError('SCHEMA-VERSION', `${problem}. Upgrade Forewrit`);
  }
  if (unlogged) {
    const advice = 'Run ALTER TABLE ... SET LOGGED on it';
    throw new ForewritError('POSTGRES-NOT-DURABLE', `a forewrit table is unlogged, so a crash empties it. ${advice}`);
  }
  await call(sql, 'require_durable');
}
