// Connections. Every error that leaves here is a new one, which holds nothing of the URL but host and database.
import type { Socket } from 'node:net';
import type { Client, ClientBase, Pool, PoolConfig, QueryConfig } from 'pg';
import { ForewritError } from '../../portable/errors.js';
import { type Address, leavesMachine, parseAddress } from './address.js';

/** A commit uses one at a time. The others serve the audit, approvals and a connection that has hung. */
const MAX_CONNECTIONS = 4;
/** The SQLSTATE of `forewrit.refuse`. */
const REFUSED = 'FW000';
const BIGINT = 20;

export interface Sql {
  /** With `values`, the statement is prepared once for each connection. */
  rows<Row>(text: string, values?: unknown[]): Promise<Row[]>;
}

/** Calls one of the schema's routines. */
export async function call<Result = void>(sql: Sql, routine: string, ...values: unknown[]): Promise<Result> {
  const places = values.map((_, index) => `$${index + 1}`).join(', ');
  const [row] = await sql.rows<{ result: Result }>(`select forewrit.${routine}(${places}) as result`, values);
  return row?.result as Result;
}

export interface DatabaseOptions {
  /** For connecting, and for each statement. */
  timeoutMs: number;
  /** Runs on each new connection, before it is used. */
  admit?(sql: Sql): Promise<void>;
}

export class Database implements Sql {
  /** Whether the server answered from another address than this machine's. */
  isRemote = false;
  readonly #address: Address;
  readonly #pool: Pool;
  readonly #statements = new Map<string, string>();
  #closing: Promise<void> | undefined;

  private constructor(pg: typeof import('pg'), url: string, { timeoutMs, admit }: DatabaseOptions) {
    this.#address = parseAddress(url);
    const types = new pg.TypeOverrides();
    types.setTypeParser(BIGINT, Number);
    const onConnect = async (client: ClientBase): Promise<void> => {
      // A connection that breaks fails its statement. With no listener it would end the process too.
      client.on('error', () => {});
      this.isRemote = leavesMachine((client as Client).connection.stream as Socket);
      await admit?.(this.#on(client));
    };
    this.#pool = new pg.Pool({
      connectionString: url,
      fallback_application_name: 'forewrit',
      max: MAX_CONNECTIONS,
      connectionTimeoutMillis: timeoutMs,
      query_timeout: timeoutMs,
      keepAlive: true,
      allowExitOnIdle: true,
      types,
      onConnect,
    } as PoolConfig);
    this.#pool.on('error', () => {});
  }

  /** It connects when it is first used, and again whenever a connection has been lost. */
  static async open(url: string, options: DatabaseOptions): Promise<Database> {
    const pg = await import('pg').catch((cause) => {
      const message = 'a PostgreSQL URL is configured, but the driver cannot be loaded. Run `npm install pg`';
      throw new ForewritError('POSTGRES-DRIVER-MISSING', message, { cause });
    });
    return new Database(pg, url, options);
  }

  get shown(): string {
    return this.#address.shown;
  }

  rows<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    return this.#on(this.#pool).rows(text, values);
  }

  /** All of `work` or none of it. */
  async transaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const client = await this.#pool.connect().catch((error) => this.#rethrow(error));
    const sql = this.#on(client);
    try {
      await sql.rows('begin');
      const result = await work(sql);
      await sql.rows('commit');
      return result;
    } finally {
      // Ending the connection rolls back whatever is left.
      client.release(true);
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#pool.end();
    return this.#closing;
  }

  #on(target: { query(config: QueryConfig): Promise<{ rows: unknown[] }> }): Sql {
    return {
      rows: async <Row>(text: string, values?: unknown[]): Promise<Row[]> => {
        try {
          return (await target.query(values ? { name: this.#nameOf(text), text, values } : { text })).rows as Row[];
        } catch (error) {
          return this.#rethrow(error);
        }
      },
    };
  }

  #nameOf(text: string): string {
    const name = this.#statements.get(text) ?? `forewrit-${this.#statements.size}`;
    this.#statements.set(text, name);
    return name;
  }

  #rethrow(error: unknown): never {
    if (error instanceof ForewritError) throw error;
    const { code, hint, message } = error as Error & { code?: string; hint?: string };
    if (code === REFUSED) throw new ForewritError(hint as string, message.replace(/"(forewrit [^"]*)"/g, '`$1`'));
    const why = this.#address.redact(message || String(code));
    throw new ForewritError('POSTGRES-FAILED', `PostgreSQL at ${this.shown} cannot be used (${why})`);
  }
}
