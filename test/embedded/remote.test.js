import { execFile } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { documentSigner, executorServer, gateProvider, observerServer } from '../../dist/hosts/node/dispatch/index.js';
import { makeCertificates } from '../../examples/dispatch/certificates.js';
import { Ledger } from '../../examples/dispatch/ledger.js';
import { CLI, freshFolder } from '../support/project.js';
import { ACCOUNT, outcomeOf, policyWith, Shop } from './shop.js';

test('a remote provider runs the action over mutual TLS, and the CLI reconciles a lost reply', async () => {
  const { server: tls, client } = makeCertificates(freshFolder());
  const ledger = new Ledger(freshFolder());
  ledger.open(ACCOUNT, 1000);
  const [observer, executor] = [0, 1].map(() =>
    documentSigner(generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey),
  );
  const names = gateProvider('pair');
  let losesReply = false;
  function execute(action, precondition) {
    const { account, cents } = names.argumentsOf(action);
    const effect = ledger.withdraw(account, cents, precondition);
    if (losesReply) throw new Error('lost');
    return effect;
  }
  const servers = [
    observerServer({ tls, party: { id: names.observer, signer: observer }, observe: ledger.observe }),
    executorServer({
      tls,
      party: { id: names.executor, signer: executor },
      execute,
      policyVersion: names.policyVersion,
      onError() {},
    }),
  ];
  try {
    await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    const endpoint = (index, { publicKey }) => ({
      url: `https://127.0.0.1:${servers[index].address().port}/`,
      key: publicKey,
    });
    const remote = JSON.stringify({ observer: endpoint(0, observer), executor: endpoint(1, executor) });
    const shop = Shop.found(policyWith(`roles: { finance: fin, security: sec }, remote: ${remote}`), ['fin', 'sec']);
    await shop.withGate(
      async (gate) => {
        const id = await shop.approved(gate, { account: ACCOUNT, cents: 100, note: 0.5 });
        const early = await gate.resume(id);
        assert.is(outcomeOf(early), 'denied provider_tls_material_missing');
        const folder = join(shop.keyFile('fin'), '../tls');
        assert.match(early.cause.message, join(folder, 'pair.ca.pem'));
        mkdirSync(folder);
        const files = { 'pair.ca.pem': client.ca, 'pair.client.pem': client.cert, 'pair.client.key': client.key };
        for (const [name, pem] of Object.entries(files)) writeFileSync(join(folder, name), pem);
        assert.is(outcomeOf(await gate.resume(id)), 'completed RULE-APPROVED-FOR-DISPATCH');
        losesReply = true;
        const lost = await gate.resume(await shop.approved(gate, { account: ACCOUNT, cents: 1 }));
        assert.is(outcomeOf(lost), 'indeterminate provider_response_error');
      },
      { provider: { plan: ledger.withdrawals.plan, observe: undefined, execute: undefined } },
    );
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, 'reconcile', '--json', '--dir', shop.dir]);
    assert.equal(
      [JSON.parse(stdout).attempts.at(-1).review.finding, ledger.read(ACCOUNT).account.cents],
      ['applied', 899],
    );
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
});

test.run();
