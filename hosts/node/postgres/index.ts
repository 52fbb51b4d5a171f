// `forewrit/postgres`. A gate needs none of this: it uses PostgreSQL whenever a URL is configured.
import { DEFAULT_DEADLINE_MS } from '../evidence/coordinator.js';
import { projectLayout } from '../layout.js';
import type { Providers } from '../ports.js';
import { openReplica } from './providers.js';
import { FIRST_REPLICA, newSeat, readSeat, writeSeat } from './seat-file.js';

export { SCHEMA_VERSION, type Setup, type SetupOptions, setUpPostgres } from './schema.js';

export interface PostgresProvidersOptions {
  url: string;
  /** The deployment's id. */
  deployment: string;
  /** The project's folder, for the logs and cases that the database does not keep. */
  dir: string;
  /** A folder for the lock and the replica's identity. Providers that share it share a stream. */
  stateDir: string;
  /** Its name, if the folder has no identity yet. */
  replica?: string | undefined;
  deadlineMs?: number | undefined;
}

/** One replica's providers, for testing a database with the conformance kit or for wrapping them. */
export async function postgresProviders(options: PostgresProvidersOptions): Promise<Providers> {
  const { url, deployment, dir, stateDir, replica = FIRST_REPLICA, deadlineMs = DEFAULT_DEADLINE_MS } = options;
  const layout = { ...projectLayout(dir), deployment, state: stateDir, keys: stateDir };
  if (!readSeat(layout)) await writeSeat(layout, newSeat(replica));
  return (await openReplica(url, layout, deadlineMs)).providers;
}
