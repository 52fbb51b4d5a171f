import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keyFileSigner, openGate } from 'forewrit';
import { Ledger } from '../dispatch/ledger.js';
import { forewrit, heading, show } from './stage.js';

const POLICY = `
operations:
  ledger.withdraw: { capability: write, args: { account: string, cents: integer }, approval: withdrawal }
approvals:
  withdrawal:
    roles: { finance: treasurer, security: auditor }
leases:
  billing: { agents: [billing-bot], operations: [ledger.withdraw], expires: 1d }
`;

const ACCOUNT = 'account:42';

export async function approvalsStory(dir) {
  mkdirSync(dir);
  writeFileSync(join(dir, 'forewrit.yaml'), POLICY);
  const { keys, state } = forewrit(dir, 'init', '--dev');
  const approvers = ['treasurer', 'auditor'].map((name) => {
    forewrit(dir, 'rotate', '--add', name, '--as', 'approver');
    return keyFileSigner(
      join(
        keys,
        readdirSync(keys).find((file) => file.startsWith(name)),
      ),
    );
  });
  const ledger = new Ledger(join(dir, 'ledger'));
  ledger.open(ACCOUNT, 1000);

  const gate = await openGate({
    dir,
    handlers: { 'ledger.withdraw': ledger.withdrawals },
    approvals: { context: () => ({ token: '1', delegation: '1', plan: 'pay the invoice', step: '1' }) },
  });
  const call = (cents) => gate.call('ledger.withdraw', { account: ACCOUNT, cents }, { agent: 'billing-bot' });
  async function tell(what, calling) {
    const result = await calling;
    show(what, result.status, `${result.reason}; the balance is ${ledger.read(ACCOUNT).account.cents}`);
    return result;
  }
  async function approve({ requestId }) {
    for (const signer of approvers) await gate.approve(requestId, signer);
    return requestId;
  }
  const waiting = join(state, 'waiting');

  heading('A withdrawal needs two people, and holds only for the state that they saw.');
  const first = await approve(await tell('withdraw 250', call(250)));
  const kept = readdirSync(waiting).map((name) => [join(waiting, name), readFileSync(join(waiting, name))]);
  await tell('the same, after two approvals', call(250));
  for (const [path, bytes] of kept) writeFileSync(path, bytes);
  await tell('a replay of those approvals', gate.resume(first));

  const second = await approve(await call(10));
  const bundle = join(waiting, `${second}.part-bundle.json`);
  writeFileSync(bundle, readFileSync(bundle, 'utf8').replace('cents\\":10}', 'cents\\":700}'));
  await tell('10 approved, then edited to 700', gate.resume(second));

  const third = await approve(await call(20));
  ledger.deposit(ACCOUNT, 5);
  await tell('20 approved, then the account changed', gate.resume(third));
  await gate.close();
}
