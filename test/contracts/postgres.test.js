import { randomBytes } from 'node:crypto';
import { test } from 'uvu';
import { postgresProviders } from '../../dist/hosts/node/postgres/index.js';
import { withPostgres } from '../support/postgres.js';
import { freshFolder } from '../support/project.js';
import { logContract, providerContracts } from './index.js';

const [postgresTest, shared] = withPostgres(test);

/** As the gate's role, which is all that a gate has. */
async function providersOn({ gate: url }) {
  const options = { url, deployment: randomBytes(16).toString('hex'), dir: freshFolder(), stateDir: freshFolder() };
  const open = () => postgresProviders({ ...options, deadlineMs: 30_000 });
  return { ...(await open()), sibling: open };
}

providerContracts(postgresTest, 'PostgreSQL', () => providersOn(shared.withLogs));
logContract(postgresTest, 'PostgreSQL with files', () => providersOn(shared.withFiles));

test.run();
