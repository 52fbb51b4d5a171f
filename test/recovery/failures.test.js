// The failure table of docs/recovery.md, row by row, and a deadline on every provider.
import { rmSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwawayDeployment } from '../../dist/hosts/node/admin/throwaway.js';
import { Gate } from '../../dist/hosts/node/gate/gate.js';
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { checkNow } from '../../dist/hosts/node/signatures.js';
import { BOT, POLICY, Project } from '../support/project.js';
import { rejection } from '../support/rejection.js';
import { causesOf, heals, pay, verifies } from './support.js';

/** `instead(name)` may give a function to call in place of a method, named like `state.read` or `primary.append`. */
function intercepted(providers, instead) {
  const watch = (port, target) =>
    new Proxy(target, {
      get: (_, key) =>
        typeof target[key] === 'function'
          ? (...args) => (instead(`${port}.${key}`) ?? target[key].bind(target))(...args)
          : target[key],
    });
  const ports = Object.entries(providers).filter(([, port]) => typeof port === 'object');
  return {
    ...providers,
    ...Object.fromEntries(ports.map(([name, port]) => [name, watch(name, port)])),
    log: (stream, kind) => watch(kind, providers.log(stream, kind)),
  };
}

const fail = () => Promise.reject(new Error('out of order'));

/** `broken` says how many more times each method fails. */
function withBreakableGate(name, body) {
  test(name, async () => {
    const project = Project.create();
    const broken = {};
    const instead = (method) => (broken[method]-- > 0 ? fail : undefined);
    const gate = await project.open({ providers: (usual) => intercepted(usual, instead) });
    const mend = () => {
      for (const method in broken) broken[method] = 0;
      return heals(gate);
    };
    await body({ project, gate, broken, mend }).finally(() => gate.close());
    verifies(project);
  });
}

const summaryOf = ({ status, reason, receipt }) => [status, reason, receipt?.log];
const decisionsIn = (project, folder) =>
  project.receipts(folder).flatMap((receipt) => (receipt.case ? [receipt.event] : []));
const latchOf = (project) => project.cli('status', '--json').stdout;

for (const method of ['lock.acquire', 'state.read']) {
  withBreakableGate(
    `without ${method} a call is denied, and counted in the next commit`,
    async ({ project, gate, broken, mend }) => {
      const before = project.lines();
      broken[method] = Number.POSITIVE_INFINITY;
      assert.equal(summaryOf(await pay(gate)), ['denied', 'PEP-STATE-UNAVAILABLE', undefined]);
      assert.equal([project.lines(), project.files('fallback'), gate.ran], [before, [], []]);
      await mend();
      const refused = project.receipts().filter(({ event }) => event === 'refused');
      assert.equal(
        refused.map(({ reason, count }) => [reason, count]),
        [['PEP-STATE-UNAVAILABLE', 1]],
      );
      assert.equal(causesOf(project), []);
    },
  );
}

withBreakableGate(
  'an allow that is not recorded becomes one deny, and the stream stays healthy',
  async ({ project, gate, broken }) => {
    broken['primary.append'] = 1;
    assert.equal(summaryOf(await pay(gate)), ['denied', 'PEP-EVIDENCE-UNAVAILABLE', 'primary']);
    assert.equal([decisionsIn(project), project.files('fallback'), gate.ran], [['deny'], [], []]);
    assert.match(project.receipts().at(-1).original, /^[0-9a-f]{64}$/);
    assert.is((await pay(gate)).status, 'completed');
    assert.equal(causesOf(project), []);
  },
);

withBreakableGate(
  'a negative that is not recorded stays what it is, in the fallback log',
  async ({ project, gate, broken, mend }) => {
    broken['primary.append'] = Number.POSITIVE_INFINITY;
    assert.equal(summaryOf(await pay(gate, 9000)), ['denied', 'RULE-DENY', 'fallback']);
    assert.is(gate.health().mode, 'recovery-only');
    assert.equal(summaryOf(await pay(gate)), ['denied', 'PEP-RECOVERY-ONLY', 'fallback']);
    assert.equal([decisionsIn(project), decisionsIn(project, 'fallback'), gate.ran], [[], ['deny', 'deny'], []]);
    await mend();
    assert.equal(causesOf(project), ['outage']);
  },
);

withBreakableGate(
  'if the fallback fails too, the latch blocks every process',
  async ({ project, gate, broken, mend }) => {
    broken['primary.append'] = broken['fallback.append'] = Number.POSITIVE_INFINITY;
    assert.equal(summaryOf(await pay(gate, 9000)), ['denied', 'RULE-DENY', undefined]);
    assert.match(latchOf(project), 'recovery-only');
    await mend();
    assert.equal(causesOf(project), ['outage']);
  },
);

withBreakableGate(
  'if the latch fails too, the process runs nothing until it has recovered',
  async ({ project, gate, broken, mend }) => {
    broken['primary.append'] = broken['fallback.append'] = broken['latch.set'] = Number.POSITIVE_INFINITY;
    assert.equal(summaryOf(await pay(gate, 9000)), ['denied', 'RULE-DENY', undefined]);
    broken['primary.append'] = broken['fallback.append'] = 0;
    assert.is((await pay(gate)).reason, 'PEP-RECOVERY-ONLY');
    await mend();
    assert.equal(causesOf(project), ['outage']);
  },
);

const ON_THE_WAY = {
  allow:
    'lock.acquire state.read state.secure state.advance latch.read primary.read fallback.read primary.append cases.append sessions.read sessions.add signer.sign',
  ask: 'waiting.list waiting.get nonces.claim',
};

for (const [kind, methods] of Object.entries(ON_THE_WAY)) {
  for (const method of methods.split(' ')) {
    test(`a call is denied while ${method} hangs, and the gate works again once it has failed`, async () => {
      const deployment = await throwawayDeployment(compilePolicy(POLICY, { file: 'policy', now: Date.now() }), '.');
      let hanging;
      let endHang;
      const instead = (name) => (name === method ? hanging : undefined);
      const keyring = (grant) => {
        const signer = deployment.keyring(grant);
        return signer && intercepted({ signer }, instead).signer;
      };
      // Only what hangs waits for the event loop, so nothing else can miss the deadline on a busy machine.
      const surroundings = {
        platform: { ...deployment.platform, check: checkNow },
        ...deployment,
        keyring,
        providers: intercepted(deployment.providers, instead),
        deadlineMs: 40,
      };
      let runs = 0;
      const gate = await Gate.open(surroundings, deployment.site, { pay: () => runs++, read: () => runs++ });
      if (kind === 'ask') await gate.approve((await pay(gate, 2000)).requestId, deployment.signers.approver);
      const hang = new Promise((resolve) => {
        endHang = resolve;
      });
      hanging = () => hang.then(fail);
      const { status } = await (kind === 'ask' ? pay(gate, 2000) : gate.call('read', {}, { ...BOT, session: 'one' }));
      hanging = undefined;
      endHang();
      assert.equal([status, runs], ['denied', 0]);
      await heals(gate).finally(() => gate.close());
      assert.is(runs, 1);
    });
  }
}

test('a fallback log that is the primary by another name is refused', async () => {
  const project = Project.create();
  rmSync(project.path('.forewrit/fallback'), { recursive: true, force: true });
  symlinkSync('log', project.path('.forewrit/fallback'));
  assert.is((await rejection(project.open())).code, 'LOGS-ALIASED');
});

test.run();
