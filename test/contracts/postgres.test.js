import { randomBytes } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runConformance } from '../../dist/hosts/node/conformance/index.js';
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

// The kit rolls a log back to see that it is noticed. In the database only the owner can do that.
for (const [where, database, role] of [
  ['in files', 'withFiles', 'gate'],
  ['in the database', 'withLogs', 'owner'],
]) {
  postgresTest(`PostgreSQL passes the conformance kit, with logs ${where}`, async () => {
    process.env.CONFORMANCE_URL = shared[database][role];
    const { passed, cases } = await runConformance({
      policy: `
operations:
  pay: { capability: write, args: { amount: integer }, taints: [sensitive] }
leases:
  support: { agents: [bot], operations: [pay], expires: 1d }`,
      vectors: [{ operation: 'pay', args: { amount: 5 }, agent: 'bot' }],
      module: new URL('../support/conformance-postgres.js', import.meta.url),
    });
    assert.equal([passed, cases.filter(({ status }) => status !== 'passed')], [true, []]);
  });
}

test.run();
