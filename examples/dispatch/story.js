// Two approvals; a replay refused; an edited amount refused; a resource that changed meanwhile refused.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDispatcher } from 'forewrit/dispatch';
import { Bank } from './bank.js';
import { makeCertificates } from './certificates.js';

const ACCOUNT = 'account:42';

/** `dir` holds a deployment, whose log gets every attempt. */
export async function tellStory(dir, say = console.log) {
  const bank = await new Bank(dir, makeCertificates(join(dir, 'certificates'))).start();
  const dispatcher = await openDispatcher({ dir });
  bank.nonces = dispatcher.nonces;
  async function show(title, requestId) {
    const { outcome, reasonCode } = await dispatcher.dispatch(requestId);
    say(`${title}: ${outcome} ${reasonCode}. Balance: ${bank.ledger.read(ACCOUNT).account.cents}`);
  }
  try {
    bank.ledger.open(ACCOUNT, 100_000);
    const first = await bank.request('first', ACCOUNT, 25_000);
    await show('Two approvals', 'first');
    await show('The same bundle again', 'first');
    await bank.decide(first).catch((error) => say(`The same approvals again: ${error.message}`));

    await bank.request('edited', ACCOUNT, 100);
    const plan = join(dir, 'inbox/edited/action-plan.json');
    writeFileSync(plan, readFileSync(plan, 'utf8').replace('"cents":100', '"cents":70000'));
    await show('The amount edited after approval', 'edited');

    await bank.request('overtaken', ACCOUNT, 100);
    bank.ledger.deposit(ACCOUNT, 5);
    await show('The account changed meanwhile', 'overtaken');

    const { attempts, unresolved } = await dispatcher.reconcile();
    say(`${attempts.length} attempts are on record, and ${unresolved.length} unresolved.`);
  } finally {
    await dispatcher.close();
    bank.stop();
  }
}
