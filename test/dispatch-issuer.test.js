// The issuer, the replay verifier, and the checks that go beyond the specification, all on bundles in memory.
import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { canonicalBytes, parseDocument } from '../dist/hosts/node/dispatch/canonical.js';
import {
  digestOf,
  documentSigner,
  issueDecision,
  RequestBundle,
  replayDecision,
  signControl,
} from '../dist/hosts/node/dispatch/index.js';
import { signedFiles } from '../dist/hosts/node/dispatch/signing.js';
import { nodePlatform } from '../dist/hosts/node/platform.js';
import { LocalNonces } from '../dist/hosts/node/providers/local-nonces.js';
import { MemoryDisk } from '../dist/hosts/node/providers/memory-disk.js';
import { checkAuthorizationOn } from '../dist/hosts/portable/dispatch/check-authorization.js';
import { seeded } from './support/random.js';
import { vectorText } from './support/vectors.js';

const NOW = Date.parse('2030-03-01T00:00:00Z');
const at = (seconds) => ({ now: () => NOW + seconds * 1000 });
const TYPES = {
  idp: 'identity_context',
  validator: 'validator_decision',
  planner: 'control_evidence',
  approver: 'approval',
  observer: 'state_observation',
  executor: 'execution_receipt',
};
const parties = Object.fromEntries(
  [...Object.keys(TYPES), 'root', 'gate', 'replay'].map((id, index) => {
    const { privateKey } =
      index % 2 ? generateKeyPairSync('ed25519') : generateKeyPairSync('ec', { namedCurve: 'P-256' });
    return [id, { id, signer: documentSigner(privateKey) }];
  }),
);
const CONTEXT = {
  ...{ tenant_id: 't', token_revision: '1', delegation_revision: '1', policy_revision: '1', plan_sha256: digestOf([]) },
  ...{ plan_step: '1', task_attempt: 1, worker_generation: 1, effective_scope: [], provider_route: 'store' },
};

/** `edit` may change the control documents' specification and the terms of the request. */
async function prepare(edit = () => {}) {
  const keyOf = (id) => parties[id].signer.publicKey;
  const signing = Object.entries(TYPES).map(([id, type]) => [
    id,
    { publicKey: keyOf(id), issues: [type], roles: ['owner'] },
  ]);
  const spec = {
    ...{
      version: '1',
      issued: new Date(NOW - 100_000),
      expires: new Date(NOW + 1e9),
      profiles: { change: { roles: ['owner'] } },
    },
    identities: { user: {}, agent: {}, ...Object.fromEntries(signing) },
    providers: { store: { observer: 'observer', executor: 'executor' } },
    keys: { gate: keyOf('gate'), replay: keyOf('replay'), execution: keyOf('gate') },
  };
  const terms = {
    chain: [],
    reversibility: 'reversible',
    seen: 'summary',
    approvedAt: -10,
    lifetimeSeconds: 3600,
    context: CONTEXT,
  };
  edit(spec, terms);
  const control = await signControl(parties.root.signer, spec);
  const plan = {
    ...{
      action_id: 'a',
      action_profile: 'change',
      subject_id: 'user',
      workload_id: 'agent',
      session_id: 's',
      task_id: 't',
    },
    ...{ tool: 'set', target: 'r', parameters: { count: 10n ** 30n } },
    state_binding: {
      ...{ provider_profile: 'store', resource_id: 'r', expected_pre_version: '1', expected_post_version: '2' },
      ...{
        expected_pre_state_sha256: digestOf(1),
        expected_post_state_sha256: digestOf(2),
        maximum_observation_age_seconds: 30,
      },
    },
  };
  const options = { requestId: 'r1', policyVersion: '1', lifetimeSeconds: terms.lifetimeSeconds };
  const bundle = RequestBundle.begin(plan, { ...options, clock: at(-20) });
  await bundle.addIdentity(parties.idp, terms.chain);
  await bundle.addValidation(parties.validator);
  await bundle.addContext(parties.planner, terms.context);
  await bundle.addPreview(parties.planner, { summary: 'summary', reversibility: terms.reversibility });
  const approve = (clock) =>
    new RequestBundle(bundle.files, { ...options, clock }).addApproval(parties.approver, {
      role: 'owner',
      summary: terms.seen,
    });
  await approve(at(terms.approvedAt));
  const ports = { control: () => control, nonces: new LocalNonces(new MemoryDisk(), '/nonces'), clock: at(0) };
  const keep = (issued) => {
    Object.assign(bundle.files, issued.files);
    return { ...issued, document: parseDocument(Object.values(issued.files)[0]) };
  };
  return {
    bundle,
    approve,
    issue: (more) => issueDecision({ ...ports, signer: parties.gate.signer, ...more }, bundle).then(keep),
    replay: () => replayDecision({ ...ports, signer: parties.replay.signer }, bundle).then(keep),
    audit: async (now) =>
      (await checkAuthorizationOn(nodePlatform(), { files: { ...control, ...bundle.files }, requestId: 'r1', now }))
        .reasonCode,
  };
}

test('a fresh decision passes the check, to its last microsecond', async () => {
  const { issue, replay, audit } = await prepare();
  const { document } = await issue();
  assert.equal(
    [document.reason_code, Buffer.from(document.gate_nonce, 'base64url').length],
    ['all_gate_requirements_satisfied', 32],
  );
  assert.is((await replay()).outcome, 'PASS');
  assert.match(document.expires_at, '2030-03-01T00:05:00.000');
  assert.is(await audit('2030-03-01T00:04:59.999999Z'), 'authorized');
  assert.is(await audit(document.expires_at), 'gate_decision_stale_or_binding_invalid');
});

test('a decision ends with its first artifact', async () => {
  const { issue } = await prepare((_, terms) => Object.assign(terms, { lifetimeSeconds: 80 }));
  assert.match((await issue()).document.expires_at, '2030-03-01T00:01:00.000');
});

test('neither approvals nor an action are decided twice, and a refusal is signed too', async () => {
  const { issue, replay, approve } = await prepare();
  assert.is((await issue({ nonces: { claim: () => Promise.reject(new Error('down')) } })).document.outcome, 'ERROR');
  assert.is((await issue()).outcome, 'PASS');
  assert.is((await issue()).reasonCode, 'approval_nonce_or_action_replayed');
  await approve(at(-5));
  const { document } = await issue({ clock: at(3000) });
  assert.equal(
    [document.outcome, document.reason_code, document.gate_nonce],
    ['FAIL', 'approval_nonce_or_action_replayed', null],
  );
  assert.is((await replay()).document.replay_outcome, 'FAIL');
});

test('the replay verifier sees an artifact that was swapped, and a decision older than its evidence', async () => {
  const { bundle, issue, replay, approve } = await prepare();
  const { document, files } = await issue();
  const earlier = canonicalBytes({
    ...document,
    issued_at: '2030-02-28T23:59:45Z',
    expires_at: '2030-03-01T00:01:00Z',
  });
  Object.assign(bundle.files, await signedFiles(Object.keys(files)[0], parties.gate.signer, earlier));
  assert.is((await replay()).reasonCode, 'gate_decision_predates_evidence');
  await approve(at(-5));
  assert.is((await replay()).reasonCode, 'gate_evidence_population_mismatch');
});

const remote = (url) => ({ observerUrl: url, executorUrl: url, caFile: 'a', certFile: 'b', keyFile: 'c' });
const refusals = [
  ['requester_approves_or_validates', (_, terms) => terms.chain.push('approver')],
  ['requester_approves_or_validates', (_, terms) => terms.chain.push('validator')],
  ['effect_preview_invalid', (_, terms) => Object.assign(terms, { reversibility: 'maybe' })],
  ['approval_predates_effect_preview', (_, terms) => Object.assign(terms, { approvedAt: -21 })],
  ['approval_not_bound_to_effect_preview', (_, terms) => Object.assign(terms, { seen: 'another summary' })],
  ['execution_context_invalid', (_, terms) => Object.assign(terms, { context: { ...CONTEXT, plan_step: undefined } })],
  ['field_type_invalid', (_, terms) => Object.assign(terms, { context: { ...CONTEXT, task_attempt: '1' } })],
  ['provider_identity_unusable', ({ identities }) => Object.assign(identities.executor, { revokedAt: new Date(NOW) })],
  ['provider_identity_unusable', ({ identities }) => Object.assign(identities.observer, { publicKey: undefined })],
  ...['https://host:65536/', 'https://ho st/', 'https://host:1x/', 'https://[::1/'].map((url) => [
    'provider_url_unusable',
    ({ providers }) => Object.assign(providers.store, { remote: remote(url) }),
  ]),
  [
    'all_gate_requirements_satisfied',
    ({ providers }) => Object.assign(providers.store, { remote: remote('HTTPS://[::1]:443/a') }),
  ],
];

for (const [reasonCode, edit] of refusals) {
  test(`the issuer says ${reasonCode}`, async () =>
    assert.is((await (await prepare(edit)).issue()).reasonCode, reasonCode));
}

test('a time means the same at any offset', async () => {
  const random = seeded(4);
  const { issue, replay, audit } = await prepare();
  await issue();
  await replay();
  for (let round = 0; round < 40; round++) {
    const [seconds, minutes] = [random.pick([-1, 1, 299, 301]), random.below(2879) - 1439];
    const offset = (minutes < 0 ? '-' : '+') + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
    const now = new Date(NOW + seconds * 1000 + minutes * 60_000).toISOString().replace('Z', offset);
    assert.is((await audit(now)) === 'authorized', seconds > 0 && seconds < 300, now);
  }
});

test('no change of one byte in a document is authorized', async () => {
  const random = seeded(5);
  const { bundle, issue, replay, audit } = await prepare();
  await issue();
  await replay();
  for (let round = 0; round < 100; round++) {
    const bytes = bundle.files[random.pick(Object.keys(bundle.files).filter((path) => path.endsWith('.json')))];
    const [index, bit] = [random.below(bytes.length), 1 << random.below(8)];
    bytes[index] ^= bit;
    assert.is.not(await audit('2030-03-01T00:00:01Z'), 'authorized');
    bytes[index] ^= bit;
  }
});

test('a key file that is empty or cut short is a named refusal', async () => {
  const { files, request_id: requestId, now } = JSON.parse(vectorText('dispatch/valid-one-approval.json'));
  const path = 'control/trust-root.pub';
  for (const length of [0, 20, 60]) {
    const cut = { ...files, [path]: files[path].slice(0, length) };
    assert.equal(await checkAuthorizationOn(nodePlatform(), { files: cut, requestId, now }), {
      outcome: 'FAIL',
      reasonCode: 'signature_invalid',
    });
  }
});

test('long integers keep their digits, and fractions are refused', () => {
  const value = { big: -(10n ** 30n), safe: 2 ** 53 - 1, text: 'a\\"12345678901234567890' };
  assert.equal(parseDocument(canonicalBytes(value)), value);
  assert.equal(parseDocument('[9007199254740993,\n -9007199254740992, 0.12345678901234567, 1e20]'), [
    9007199254740993n,
    -9007199254740992n,
    0.12345678901234566,
    1e20,
  ]);
  for (const amount of [0.5, Number.NaN, 2 ** 53])
    assert.throws(() => canonicalBytes({ amount }), /"amount" is not an exact integer/);
});

test('the manual names every reason that the core adds', () => {
  const folder = new URL('../core/dispatch/', import.meta.url);
  const source = readdirSync(folder)
    .map((name) => readFileSync(new URL(name, folder), 'utf8'))
    .join();
  const manual = readFileSync(new URL('../docs/dispatch.md', import.meta.url), 'utf8');
  const reasons = [...source.matchAll(/ (?:insist|demote)\([^;]*'(\w+)',?\s*\);/g)].map(([, reason]) => reason);
  assert.ok(reasons.length > 15);
  assert.equal(
    reasons.filter((reason) => !manual.includes(`\`${reason}\``)),
    [],
  );
});

test.run();
