// The conformance kit's factory for PostgreSQL. Its child process gets the URL with the environment.
import { join } from 'node:path';
import { postgresProviders } from '../../dist/hosts/node/postgres/index.js';

export const providers = (_, { id, dir }) =>
  postgresProviders({ url: process.env.CONFORMANCE_URL, deployment: id, dir, stateDir: join(dir, 'replica') });
