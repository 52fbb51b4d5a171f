// The dispatcher against real observers and executors, over mutual TLS on loopback.
import { execFile } from 'node:child_process';
import { generateKeyPairSync, verify } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { canonicalBytes } from '../dist/hosts/node/dispatch/canonical.js';
import {
  digestOf,
  dispatch,
  documentSigner,
  localRoute,
  remoteRoutes,
  writeFolders,
} from '../dist/hosts/node/dispatch/index.js';
import { signedFiles } from '../dist/hosts/node/dispatch/signing.js';
import { runOf } from '../examples/dispatch/bank.js';
import { makeCertificates } from '../examples/dispatch/certificates.js';
import { tellStory } from '../examples/dispatch/story.js';
import { openBank, withOpenssl } from './support/dispatch.js';
import { CLI, freshFolder, Project } from './support/project.js';

let world;
const check = (name, body) =>
  withOpenssl(test)(name, async () => {
    world ??= await openBank();
    await body(world.bank, world.project);
  });
test.after(() => world?.close());

const DONE = 'execution_and_readback_verified';
const DRIFT = 'mutable_state_drift_or_population_invalid';
const DEPENDENCY = 'trusted_dependency_or_transport_error';
const broken = () => {
  throw new Error('out of order');
};

/** The newest request, from memory, with some ports replaced. */
const dispatchWith = (ports, more = {}) => {
  const { requestId, files } = world.bundle;
  return dispatch({ ...world.ports, ...ports }, { requestId, files, context: () => runOf(requestId), ...more });
};

const cli = (...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, [CLI, ...args, '--dir', world.project.dir], (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );

function assertRecorded(result) {
  const bytes = readFileSync(result.published);
  const { signature } = JSON.parse(readFileSync(`${result.published}.sig`)).messageSignature;
  const key = readFileSync(world.project.path('control/keys/h018-execution.pub'));
  assert.ok(verify('sha256', bytes, key, Buffer.from(signature, 'base64')));
  assert.is(JSON.parse(bytes).reason_code, result.reasonCode);
  const { event, outcome, reason, detail } = world.project.receipts().at(-1);
  assert.equal(
    [event, outcome, reason, detail.record],
    ['dispatch-result', result.effect, result.reasonCode, result.sha256],
  );
}

function assertRefused(result, id, reasonCode, calls = []) {
  assert.equal([result.reasonCode, result.effect, world.calls], [reasonCode, 'not-run', calls]);
  assert.is(world.cents(id), 1000);
  assertRecorded(result);
}

check('carries out an approved action, with its intent in the log first', async (_, project) => {
  const id = await world.request();
  let logged;
  world.hooks.execute = (proceed) => {
    logged = project.receipts().at(-1).event;
    return proceed();
  };
  const result = await world.dispatcher.dispatch(id);
  assert.equal(
    [result.outcome, result.reasonCode, result.effect, logged],
    ['PASS', DONE, 'completed', 'dispatch-intent'],
  );
  assert.equal([world.calls, world.cents(id)], [['pre', 'execute', 'post'], 900]);
  assert.is(Object.values(result.decision).filter((value) => value !== null).length, 22);
  assertRecorded(result);
  const log = JSON.stringify(project.lines());
  for (const secret of [id, result.decision.action_sha256, result.decision.execution_decision_id])
    assert.not.match(log, secret);
});

const changes = {
  'a retry after partial failure': { task_attempt: 2 },
  'a worker restart or handoff': { worker_generation: 2 },
  'a region failover': { provider_route: 'ledger-west' },
  'a changed delegation': { delegation_revision: '2' },
  'another delegation chain': { delegation_chain: [] },
  'a revoked token': { token_revision: '2' },
  'a modified plan': { plan_sha256: digestOf(['withdraw twice']) },
  'another plan step': { plan_step: '3' },
  'another policy': { policy_revision: '2' },
  'another subject': { subject_id: 'other' },
  'another workload': { workload_id: 'other' },
  'another tenant': { tenant_id: 'other' },
  'another session': { session_id: 'other' },
  'another task': { task_id: 'other' },
  'a wider scope': { effective_scope: ['ledger.withdraw', 'ledger.close'] },
  'another tool': { tool: 'ledger.close' },
  'another target': { target: 'other' },
};

check('refuses each change of the execution context, and each value that is missing', async (bank) => {
  const id = await world.request();
  assert.equal(Object.values(changes).flatMap(Object.keys).sort(), Object.keys(runOf(id)).sort());
  for (const change of Object.values(changes)) {
    const [field] = Object.keys(change);
    bank.setContext(id, { ...runOf(id), ...change });
    const result = await world.dispatcher.dispatch(id);
    assertRefused(result, id, 'execution_context_changed');
    assert.match(result.detail, field);
    bank.setContext(id, { ...runOf(id), [field]: undefined });
    assertRefused(await world.dispatcher.dispatch(id), id, 'execution_context_value_missing');
  }
  assertRefused(await dispatchWith({}, { context: undefined }), id, 'execution_context_value_missing');
  assertRefused(await dispatchWith({}, { context: broken }), id, DEPENDENCY);

  const retry = { ...runOf(id), task_attempt: 2 };
  await bank.request(`${id}-retry`, id, 100, retry);
  assert.is((await world.dispatcher.dispatch(`${id}-retry`)).reasonCode, DONE);
  const { attempts } = await world.dispatcher.reconcile();
  assert.is(attempts.filter(({ requestId }) => requestId?.startsWith(id)).length, 37);
});

check('refuses a decision that is early, or has waited too long in a queue', async () => {
  const early = await world.request(runOf, () => new Date(Date.now() + 200_000));
  assertRefused(await world.dispatcher.dispatch(early), early, 'execution_context_not_yet_valid');
  const id = await world.request();
  world.skew = 300_000;
  assertRefused(await world.dispatcher.dispatch(id), id, 'gate_decision_stale_or_binding_invalid');
});

check('refuses a decision with less than a second left', async (bank) => {
  const id = await world.request();
  const { expires_at } = JSON.parse(Buffer.from(world.bundle.files[`inbox/${id}/authorization/gate-decision.json`]));
  const clock = { now: () => Date.parse(expires_at) - 500 };
  const routes = () =>
    localRoute({ party: bank.parties.observer, observe: bank.ledger.observe, clock }, { execute: broken });
  assertRefused(await dispatchWith({ clock, routes }), id, 'gate_expired_before_dispatch');
});

check('sees what changes while the observer is answering, before the nonce is spent', async (bank) => {
  const revoked = structuredClone(bank.control);
  revoked.identities['finance-approver'].revokedAt = new Date();
  const rerouted = structuredClone(bank.control);
  rerouted.providers.ledger.remote.executorUrl += 'elsewhere';
  const meanwhile = [
    ['gate_decision_stale_or_binding_invalid', () => bank.publish(revoked)],
    ['gate_decision_stale_or_binding_invalid', () => bank.publish({ ...bank.control, version: '2' })],
    ['control_documents_changed', () => bank.publish(rerouted)],
    ['provider_registry_newer_than_decision', () => republishProviders(bank, { issued_at: new Date().toISOString() })],
    ['execution_context_changed', (id) => bank.setContext(id, { ...runOf(id), token_revision: '2' })],
  ];
  for (const [reasonCode, change] of meanwhile) {
    const id = await world.request();
    await new Promise((resolve) => setTimeout(resolve, 3));
    world.hooks.pre = async (proceed) => {
      await change(id);
      return proceed();
    };
    const result = await world.dispatcher.dispatch(id);
    await bank.publish(bank.control);
    assertRefused(result, id, reasonCode, ['pre']);
    assert.is(result.decision.gate_nonce_sha256, null);
  }
});

async function republishProviders(bank, change, changeProvider = {}) {
  const registry = JSON.parse(readFileSync(`${bank.folders.control}/provider-registry.json`));
  Object.assign(registry.providers.ledger, changeProvider);
  const bytes = canonicalBytes({ ...registry, ...change });
  await writeFolders(
    bank.folders,
    await signedFiles('control/provider-registry.json', bank.parties.root.signer, bytes),
  );
}

check('sends nothing if the run changed while the intent was being recorded', async (bank) => {
  const id = await world.request();
  let live = runOf(id);
  const record = async (note) => {
    await world.ports.log.record(note);
    live = { ...live, worker_generation: 2 };
  };
  assertRefused(await dispatchWith({ log: { record } }, { context: () => live }), id, 'execution_context_changed', [
    'pre',
  ]);
  assert.is(bank.ledger.read(id).number, 1);
});

check('refuses a resource that has changed, before or after it was observed', async (bank) => {
  let id = await world.request();
  bank.ledger.deposit(id, 0);
  assertRefused(await world.dispatcher.dispatch(id), id, DRIFT, ['pre']);

  id = await world.request();
  world.hooks.execute = (proceed) => {
    bank.ledger.deposit(id, 5);
    return proceed();
  };
  const result = await world.dispatcher.dispatch(id);
  assert.equal(
    [result.reasonCode, result.effect, world.cents(id)],
    ['provider_atomic_precondition_rejected', 'failed', 1005],
  );
  assertRecorded(result);
});

check('dispatches nothing that it could not put on record', async () => {
  const id = await world.request();
  const { attempts, outbox, log, signer } = world.ports;
  const stranger = documentSigner(generateKeyPairSync('ed25519').privateKey);
  const faults = [
    [{ signer: { ...signer, sign: () => new Uint8Array(70) } }, DEPENDENCY, []],
    [{ signer: stranger }, 'execution_key_mismatch', []],
    [{ outbox: { ...outbox, prepare: broken } }, DEPENDENCY, []],
    [{ attempts: { ...attempts, put: broken } }, DEPENDENCY, []],
    [{ nonces: { claim: broken } }, DEPENDENCY, ['pre']],
    [{ log: { record: (note) => (note.outcome ? log.record(note) : broken()) } }, 'intent_not_recorded', ['pre']],
  ];
  for (const [ports, reasonCode, calls] of faults) {
    world.calls = [];
    const result = await dispatchWith(ports);
    assert.equal(
      [result.reasonCode, result.effect, world.calls, world.cents(id)],
      [reasonCode, 'not-run', calls, 1000],
    );
  }
  const { unresolved } = await world.dispatcher.reconcile();
  assert.equal(
    unresolved.map(({ problems }) => problems),
    [['its signed decision is not in the outbox']],
  );
  assert.equal((await world.dispatcher.reconcile([unresolved[0].attempt])).unresolved, []);
});

check('bad input gets a named reason, a signed record and no call', async (_, project) => {
  const inbox = (id, path = '') => project.path('inbox', id, path);
  const link = (path) => {
    const moved = `${freshFolder()}/moved`;
    renameSync(path, moved);
    symlinkSync(moved, path);
  };
  const plan = (id, edit) =>
    writeFileSync(inbox(id, 'action-plan.json'), edit(readFileSync(inbox(id, 'action-plan.json'), 'utf8')));
  const faults = [
    ['required_artifact_missing', (id) => rmSync(inbox(id), { recursive: true })],
    ['artifact_json_invalid', (id) => plan(id, (text) => `\ufeff${text}`)],
    ['artifact_not_canonical', (id) => plan(id, (text) => text.replace('\n', '\r\n'))],
    ['gate_decision_stale_or_binding_invalid', (id) => plan(id, (text) => text.replace('"cents":100', '"cents":999'))],
    ['file_too_large', (id) => plan(id, () => ' '.repeat((4 << 20) + 1))],
    ['file_not_regular', (id) => link(inbox(id, 'action-plan.json'))],
    ['file_not_regular', (id) => link(inbox(id, 'artifacts'))],
    ['evidence_population_or_path_invalid', (id) => link(inbox(id, 'artifacts/identity.json'))],
    ['gate_evidence_population_mismatch', (id) => rmSync(inbox(id, 'artifacts/approval-finance-approver.json'))],
    [
      'signature_invalid',
      (id) => cpSync(inbox(id, 'artifacts/identity.json.sig'), inbox(id, 'artifacts/validation.json.sig')),
    ],
    ['execution_context_unreadable', (id) => writeFileSync(project.path('context', `${id}.json`), '{')],
  ];
  for (const [reasonCode, damage] of faults) {
    const id = await world.request();
    damage(id);
    assertRefused(await world.dispatcher.dispatch(id), id, reasonCode);
  }
  const id = await world.request();
  for (const bad of [`../inbox/${id}`, '', undefined])
    assertRefused(await world.dispatcher.dispatch(bad), id, 'request_id_invalid');
  assertRefused(await dispatchWith({}, { signal: AbortSignal.abort() }), id, 'dispatch_aborted');
  const files = { ...world.bundle.files, ...world.ports.control() };
  assertRefused(await dispatchWith({ control: () => ({}) }, { files }), id, 'signed_input_missing');
});

check('once the action is sent, anything short of a receipt and a readback is indeterminate', async (bank) => {
  const thenBreak = (proceed) => proceed() && broken();
  const faults = [
    [{ execute: thenBreak }, 'provider_response_error', 'applied'],
    [{ execute: broken }, 'provider_response_error', 'unchanged'],
    [
      { execute: (proceed) => ({ ...proceed(), effectId: 'not a token' }) },
      'signed_execution_receipt_invalid',
      'applied',
    ],
    [{ post: broken }, 'provider_response_error', 'applied'],
    [{ post: (proceed) => bank.ledger.deposit(world.bundle.requestId, 1) ?? proceed() }, DRIFT, 'inconclusive'],
  ];
  for (const [hooks, reasonCode, finding] of faults) {
    const id = await world.request();
    world.hooks = hooks;
    const result = await world.dispatcher.dispatch(id);
    assert.equal([result.reasonCode, result.effect], [reasonCode, 'indeterminate']);
    assertRecorded(result);
    const { attempts, unresolved } = await world.dispatcher.reconcile();
    const { effect, review } = attempts.find(({ attempt }) => attempt === result.attempt);
    assert.equal(
      [effect, review.finding, unresolved.length],
      ['indeterminate', finding, finding === 'applied' ? 0 : 1],
    );
    assert.is(world.project.receipts().at(-1).reason, finding);
    assert.is(world.calls.filter((call) => call === 'execute').length, 1);
    await world.dispatcher.reconcile(unresolved.map(({ attempt }) => attempt));
  }
});

check('takes replies only from the registered identities, within five seconds of its own clock', async (bank) => {
  const { observer, executor } = bank.parties;
  const { observe, execute } = bank.ledger;
  const now = Date.now() + 100_000;
  const at = (offset) => ({ now: () => now + offset });
  const routeWith = (changes) => () =>
    localRoute({ party: observer, observe, clock: at(0), ...changes }, { party: executor, execute, clock: at(0) });
  const id = await world.request();
  const refusals = [
    [{ clock: at(5100) }, 'artifact_not_current'],
    [{ clock: at(-65_100) }, 'observation_not_fresh'],
    [{ party: executor }, 'issuer_not_authorized'],
    [{ party: { ...observer, signer: executor.signer } }, 'signature_invalid'],
  ];
  for (const [changes, reasonCode] of refusals)
    assertRefused(await dispatchWith({ clock: at(0), routes: routeWith(changes) }), id, reasonCode);
  const result = await dispatchWith({ clock: at(0), routes: routeWith({ clock: at(4900) }) });
  assert.equal([result.reasonCode, result.value], [DONE, { cents: 900 }]);

  await world.request();
  const late = await dispatchWith({ clock: at(0), routes: routeWith({ clock: at(-5100) }) });
  assert.equal([late.reasonCode, late.effect], ['readback_predates_dispatch', 'indeterminate']);
});

check('an attempt that fails before it asks for its nonce is accounted for as unspent', async () => {
  await world.request();
  const attempts = [await dispatchWith({ routes: broken }), await dispatchWith({ nonces: { claim: broken } })];
  const accounts = (await world.dispatcher.reconcile()).attempts;
  assert.equal(
    attempts.map(({ attempt }) => accounts.find((account) => account.attempt === attempt).nonce),
    ['unspent', 'unknown'],
  );
});

check('a remote route sends nothing once its signal has aborted', async () => {
  await world.request();
  const routes = (provider, name) => {
    const route = world.ports.routes(provider, name);
    return { ...route, observe: (message) => route.observe(message, AbortSignal.abort()) };
  };
  const result = await dispatchWith({ routes });
  assert.equal([result.reasonCode, result.effect, world.calls], [DEPENDENCY, 'not-run', []]);
});

check('the transport is strict', async (bank, project) => {
  const id = await world.request();
  const { server: tls, client } = bank.certificates;
  const other = makeCertificates(freshFolder());
  const pems =
    ({ ca, cert, key }) =>
    (name) =>
      ({ 'ca.pem': ca, 'client.pem': cert, 'client.key': key })[name];
  const answers = [
    [
      'provider_response_error',
      (_, response) => response.writeHead(307, { location: bank.control.providers.ledger.remote.observerUrl }).end(),
    ],
    ['provider_signature_missing_or_invalid', (_, response) => response.end('{}')],
    ['provider_response_exceeds_signed_cap', (_, response) => response.end(Buffer.alloc((64 << 10) + 1))],
    [DEPENDENCY, (_, response) => response.write('{'), {}, 1000],
    [DEPENDENCY, ({ socket }) => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}and more')],
    [DEPENDENCY, (_, response) => response.end('{}'), { maxVersion: 'TLSv1.2' }],
    [DEPENDENCY, (_, response) => response.end('{}'), other.server],
  ];
  for (const [reasonCode, answer, options, timeoutMs] of answers) {
    const server = createServer({ ...tls, ...options }, answer);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const remote = remoteRoutes({ tlsFile: pems(client) });
    const routes = (provider, name) =>
      remote({ ...provider, observer_url: `https://127.0.0.1:${server.address().port}/` }, name);
    const result = await dispatchWith({ routes, timeoutMs });
    server.close().closeAllConnections();
    assert.equal([result.reasonCode, result.effect, world.calls], [reasonCode, 'not-run', []]);
  }
  const uncertified = remoteRoutes({ tlsFile: pems({ ...other.client, ca: client.ca }) });
  assertRefused(await dispatchWith({ routes: uncertified }), id, DEPENDENCY);
  writeFileSync(project.path('control/tls/ca.pem'), '');
  const result = await world.dispatcher.dispatch(id);
  writeFileSync(project.path('control/tls/ca.pem'), client.ca);
  assertRefused(result, id, 'provider_tls_material_missing');
});

check('the commands give each ending its own exit code', async (bank, project) => {
  const settings = readFileSync(project.path('.forewrit/dispatch.yaml'), 'utf8');
  project.write('.forewrit/dispatch.yaml', `\ufeff${settings.replaceAll('\n', '\r\n')}`);
  const id = await world.request();
  const done = await cli('dispatch', id, '--json');
  assert.equal([done.status, JSON.parse(done.stdout).outcome, world.cents(id)], [0, 'PASS', 900]);
  assert.is((await cli('dispatch', id)).status, 1);

  const exempt = await world.request();
  await republishProviders(bank, {}, { applicability: 'not_applicable' });
  const skipped = await cli('dispatch', exempt);
  await bank.publish(bank.control);
  assert.equal([skipped.status, world.calls], [3, []]);

  world.hooks.execute = broken;
  assert.is((await cli('dispatch', exempt)).status, 4);
  writeFileSync(JSON.parse(done.stdout).decision, '{}\n');
  const { status, stdout } = await cli('reconcile');
  assert.is(status, 1);
  assert.match(stdout, new RegExp(`${exempt} +indeterminate +the resource is as it was`));
  assert.match(stdout, new RegExp(`${id} +completed +its decision in the outbox is not the one in the log`));

  project.write('.forewrit/dispatch.yaml', `${settings}inbx: here\n`);
  const mistaken = await cli('dispatch', id);
  assert.is(mistaken.status, 2);
  assert.match(mistaken.stderr, 'inbx');
});

withOpenssl(test)('the example tells its story', async () => {
  const lines = [];
  await tellStory(Project.create().dir, (line) => lines.push(line));
  assert.ok(readFileSync(new URL('../docs/dispatch.md', import.meta.url), 'utf8').includes(lines.join('\n')));
  assert.is(lines.length, 6);
});

test.run();
