// The gate's role: giving it its rights, and finding out whether it has more.
import { ForewritError } from '../../portable/errors.js';
import type { Sql } from './database.js';
import { GATE_ROUTINES } from './routines.js';

/** A role has the rights of every role that it can become, whether or not it inherits them. */
const EXCESS = `
  select finding from pg_roles r, pg_namespace n, pg_database d, lateral (values
    (1, 'is a superuser', r.rolsuper),
    (2, 'owns the schema', r.oid = n.nspowner),
    (3, 'owns the database', r.oid = d.datdba),
    (4, 'may create roles', r.rolcreaterole),
    (5, 'may write on the server', r.rolname in ('pg_write_server_files', 'pg_execute_server_program')),
    (6, 'may write to the tables', exists (select from pg_class c where c.relnamespace = n.oid and c.relkind = 'r' and
      (has_table_privilege(r.oid, c.oid, 'delete, truncate, trigger') or has_any_column_privilege(r.oid, c.oid, 'insert, update')))),
    (7, 'may call routines that have no checks', exists (select from pg_proc p where p.pronamespace = n.oid
      and p.proname <> all($2) and has_function_privilege(r.oid, p.oid, 'execute')))
  ) findings (rank, finding, holds)
  where holds and n.nspname = 'forewrit' and d.datname = current_database() and pg_has_role(coalesce($1, session_user), r.oid, 'member')
  order by rank limit 1`;

/** Why the role, by default the connection's own, could move state back. Undefined if it could not. */
export async function excessOf(sql: Sql, role?: string): Promise<string | undefined> {
  return (await sql.rows<{ finding: string }>(EXCESS, [role, GATE_ROUTINES]))[0]?.finding;
}

/** Call it in a transaction, which a refusal must undo. */
export async function grantGateRole(sql: Sql, role: string): Promise<void> {
  const text = 'select quote_ident(rolname) as quoted from pg_roles where rolname = $1';
  const quoted = (await sql.rows<{ quoted: string }>(text, [role]))[0]?.quoted;
  if (quoted === undefined) {
    const advice = 'Make it first, with `createuser --pwprompt NAME`';
    throw new ForewritError('ROLE-MISSING', `there is no role ${JSON.stringify(role)}. ${advice}`);
  }
  // Default privileges may have given the role more when the tables were made.
  await sql.rows(`
    revoke all on schema forewrit from public, ${quoted};
    grant usage on schema forewrit to ${quoted};
    revoke all on all tables in schema forewrit from public, ${quoted};
    revoke all on all sequences in schema forewrit from public, ${quoted};
    revoke all on all functions in schema forewrit from public, ${quoted};
    grant select on all tables in schema forewrit to ${quoted};
    grant execute on function ${GATE_ROUTINES.map((name) => `forewrit.${name}`).join(', ')} to ${quoted};`);
  const excess = await excessOf(sql, role);
  if (excess === undefined) return;
  const problem = `${JSON.stringify(role)}, or a role that it belongs to, ${excess}`;
  throw new ForewritError('ROLE-TOO-STRONG', `${problem}, so it could move state back. Name a role of its own`);
}
