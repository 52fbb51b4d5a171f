// caller.js DIR ACCOUNT RUN: opens a gate, says so, and on a message makes ten identical calls at once.
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { openGate } from 'forewrit';
import { Ledger } from '../../examples/dispatch/ledger.js';

const [dir, account, run] = process.argv.slice(2);
const { withdrawals } = new Ledger(join(dir, 'ledger'));
function execute(...given) {
  appendFileSync(join(dir, 'executions'), 'x');
  return withdrawals.execute(...given);
}
const gate = await openGate({
  dir,
  deadlineMs: 60_000,
  handlers: { withdraw: { ...withdrawals, execute } },
  approvals: { context: () => JSON.parse(run), timeoutMs: 60_000 },
});
process.send('ready');
await once(process, 'message');
const calls = Array.from({ length: 10 }, () => gate.call('withdraw', { account, cents: 100 }, { agent: 'bot' }));
const results = await Promise.all(calls);
await gate.close();
process.send(
  results.map(({ status, reason }) => `${status} ${reason}`),
  () => process.disconnect(),
);
