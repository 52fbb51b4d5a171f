// Whatever a call depends on, its absence denies.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BOT, eventually, POLICY, Project } from '../support/project.js';

const NINE_FLOORS = [
  'adapter',
  'executable-bundle',
  'fallback-log',
  'policy',
  'receipt-log',
  'revocation',
  'rule',
  'signer-authorization',
  'trust-root',
];
/** The floor of a log is its tail. */
const TAILS = { 'receipt-log': 'primary', 'fallback-log': 'fallback' };

const pay = (gate) => gate.call('pay', { amount: 1, to: 'a' }, BOT);
const runsAgain = (gate) => eventually(async () => (await pay(gate)).status === 'completed');

function without(floor, stored) {
  const state = structuredClone(stored);
  const [holder, key] = floor in TAILS ? [state.stream, TAILS[floor]] : [state.floors, floor];
  assert.ok(holder[key], floor);
  delete holder[key];
  return state;
}

test('protected state that lacks any of its nine floors permits nothing', async () => {
  let lacking;
  const providers = (usual) => {
    const read = usual.state.read.bind(usual.state);
    usual.state.read = () => (lacking ? without(lacking, read()) : read());
    return usual;
  };
  const gate = await Project.create().open({ providers });
  for (const [index, floor] of NINE_FLOORS.entries()) {
    lacking = floor;
    const { reason, cause } = await pay(gate);
    assert.match(reason, /^PEP-/, floor);
    assert.equal([cause.code, gate.ran.length], ['STATE-MALFORMED', index], floor);
    lacking = undefined;
    await runsAgain(gate);
  }
  await gate.close();
});

test('a gate that cannot read the newer release does not go on under the older one', async () => {
  const project = Project.create();
  let isReadable = true;
  const providers = (usual) => {
    for (const store of [usual.artifacts, usual.history]) {
      const get = store.get.bind(store);
      store.get = (name) => (isReadable ? get(name) : null);
    }
    return usual;
  };
  const gate = await project.open({ providers });
  isReadable = false;
  project.publish(POLICY.replace('5000', '4000'));
  const { status, cause } = await pay(gate);
  assert.equal([status, cause.code, gate.ran], ['denied', 'RELEASE-MISSING', []]);
  isReadable = true;
  await runsAgain(gate);
  await gate.close();
});

test('a running gate whose state file is taken away permits nothing', async () => {
  const project = Project.create();
  const gate = await project.open();
  renameSync(join(project.stateFolder, 'state'), join(project.stateFolder, 'aside'));
  const { status, cause } = await pay(gate);
  assert.equal([status, cause.code, gate.ran], ['denied', 'STATE-MISSING', []]);
  await gate.close();
});

test.run();
