import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { keyFileSigner } from '../../dist/hosts/node/index.js';
import { Ledger } from '../../examples/dispatch/ledger.js';
import { Machine } from '../support/fleet.js';
import { withPostgres } from '../support/postgres.js';
import { freshFolder } from '../support/project.js';
import { ACCOUNT, BOT, outcomeOf, policyWith, RUN } from './shop.js';

const [postgresTest, shared] = withPostgres(test);

postgresTest('approvals given on two replicas are spent once, by whichever decides first', async () => {
  const first = Machine.found(shared.withFiles.gate, policyWith());
  for (const name of ['fin', 'sec']) first.must('rotate', '--add', name, '--as', 'approver');
  const second = first.replica('second');
  const ledger = new Ledger(freshFolder());
  ledger.open(ACCOUNT, 1000);
  const services = readdirSync(first.keysFolder).filter((name) => name.startsWith('approval-'));
  const signers = services.map((name) => keyFileSigner(join(first.keysFolder, name)));
  const options = { handlers: { withdraw: ledger.withdrawals }, approvals: { context: () => RUN, signers } };
  const call = (gate) => gate.call('withdraw', { account: ACCOUNT, cents: 100 }, BOT);

  await second.using(async (standby) => {
    const { requestId } = await first.using(async (gate) => {
      const result = await call(gate);
      await gate.approve(result.requestId, first.signer('fin'));
      return result;
    }, options);
    await standby.approve(requestId, first.signer('sec'));
    assert.is(outcomeOf(await call(standby)), 'completed RULE-APPROVED-FOR-DISPATCH');
    assert.is(outcomeOf(await first.using((gate) => gate.resume(requestId), options)), 'denied PEP-REQUEST-UNKNOWN');
  }, options);
  assert.is(ledger.read(ACCOUNT).account.cents, 900);
});

test.run();
