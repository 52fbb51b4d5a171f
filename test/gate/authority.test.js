// What the core accepts as a release, tried with artifacts that are properly signed but that no command would make.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { draftOf, grantFor, Issuer, NO_REVOCATIONS } from '../../dist/hosts/node/admin/issue.js';
import { throwawayAuthority } from '../../dist/hosts/node/admin/throwaway.js';
import { keySigner } from '../../dist/hosts/node/keys/key-signer.js';
import { newKey } from '../../dist/hosts/node/keys/key-tools.js';
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { Authority } from '../../dist/hosts/portable/authority.js';
import { toHex } from '../../dist/hosts/portable/bytes.js';
import { emptyHead } from '../../dist/hosts/portable/formats.js';
import { POLICY } from '../support/project.js';
import { seeded } from '../support/random.js';
import { rejection } from '../support/rejection.js';

const now = Date.now();
const { authority, signers } = await throwawayAuthority(compilePolicy(POLICY, { file: 'policy', now }), now);
const { release, trustFile: trust, grants, core, platform } = authority;
const issuer = new Issuer(core, now);
const MOMENT = { clock: now, epoch: 0, highest: now, mode: 'normal', recovery: 0 };

const load = (file) => Authority.load(platform, JSON.stringify(file));
const refusalOf = async (file) => (await rejection(load(await file))).message;

async function resigned(artifact, signer, change = {}) {
  const body = { ...artifact.body, signer: signer.publicKey, ...change };
  return { body, signature: toHex(await signer.sign(core.run('artifact_message', JSON.stringify(body))[0].slice())) };
}

function republished(edit, revoked = NO_REVOCATIONS, before = release) {
  const draft = structuredClone(draftOf(release));
  edit(draft);
  return issuer.release(trust, [signers.admin], draft, revoked, before);
}

const withGrants = async (list) => ({ ...release, trust: await issuer.reauthorize(trust, signers.root, list, []) });

test('no change to a release is accepted, and none traps', async () => {
  const random = seeded(11);
  const text = JSON.stringify(release);
  for (let round = 0; round < 400; round++) {
    const at = random.below(text.length);
    const character = random.pick([...'01af"{}[]:,-x'].filter((other) => other !== text[at]));
    const error = await rejection(Authority.load(platform, text.slice(0, at) + character + text.slice(at + 1)));
    assert.is(error.code, 'RELEASE-INVALID', `${character} at ${at}`);
  }
});

test('white space, line ends and a byte-order mark do not change a release', async () => {
  const saved = Buffer.from(`\ufeff${JSON.stringify(release, null, 2).replaceAll('\n', '\r\n')}`);
  assert.is((await Authority.load(platform, saved)).digest, authority.digest);
});

test('an artifact needs a signer with its role, its kind and its deployment', async () => {
  const withRevocation = async (...change) => ({
    ...release,
    revocation: await resigned(release.revocation, ...change),
  });
  assert.ok(await load(await withRevocation(signers.admin)));
  for (const signer of [signers.receipt, signers.approver, signers.root, keySigner(newKey())]) {
    assert.match(await refusalOf(withRevocation(signer)), 'without that role');
  }
  assert.match(await refusalOf(withRevocation(signers.admin, { role: 'rule-publisher' })), 'without that role');
  assert.match(await refusalOf(withRevocation(signers.admin, { deployment: '0'.repeat(32) })), 'without that role');
  assert.match(await refusalOf(withRevocation(signers.admin, { kind: 'override' })), 'another kind');
  assert.match(
    await refusalOf(withRevocation(signers.admin, { domain: 'forewrit/artifact/v2' })),
    'another kind or version',
  );
  assert.match(await refusalOf(withRevocation(signers.admin, { authorization: '1'.repeat(64) })), 'trust file lacks');
  assert.match(await refusalOf(withRevocation(signers.admin, { unless: true })), '"unless" is unknown');
});

test('a policy holds only with the very manifest and rules that it names', async () => {
  const other = await republished((draft) => draft.rules.pop());
  for (const kind of ['adapter', 'rule', 'executable-bundle']) {
    assert.match(await refusalOf({ ...release, [kind]: other[kind] }), 'not the one that the policy names');
  }
});

test('a rule that the core could only skip is refused', async () => {
  const condition = (draft) => draft.rules[0].conditions[0];
  const edits = [
    [(draft) => Object.assign(condition(draft), { field: 'args.note' }), 'not declared'],
    [(draft) => delete draft.rules[0].operations, 'not declared'],
    [(draft) => Object.assign(condition(draft), { field: 'weather' }), 'unknown'],
    [(draft) => Object.assign(condition(draft), { operator: 'matches' }), 'unknown'],
    [(draft) => Object.assign(condition(draft), { values: ['5000'] }), 'do not fit'],
    [(draft) => Object.assign(draft.rules[0], { effect: 'allow' }), 'unknown'],
    [(draft) => Object.assign(draft.rules[0], { conditions: [] }), 'no condition'],
    [(draft) => draft.rules[0].conditions.push(condition(draft)), 'out of order'],
    [(draft) => draft.rules.reverse(), 'out of order'],
    [(draft) => draft.leases.support.operations.push('other'), 'not in the manifest'],
    [
      (draft) => Object.assign(draft.manifest.operations, { 'forewrit.recover': draft.manifest.operations.read }),
      'reserved',
    ],
  ];
  for (const [edit, message] of edits) assert.match(await refusalOf(republished(edit)), message);
});

test('each limit of a release holds at its value, and not one past it', async () => {
  const names = (count) => Array.from({ length: count }, (_, n) => `n${String(n).padStart(4, '0')}`);
  const mapOf = (count, value) => Object.fromEntries(names(count).map((name) => [name, value]));
  const equals = (values) => ({ field: 'args.to', operator: 'in', values });
  const limits = [
    [
      1024,
      (count) =>
        republished(({ manifest }) => Object.assign(manifest.operations, mapOf(count - 2, manifest.operations.read))),
    ],
    [4096, (count) => republished((draft) => Object.assign(draft, { leases: mapOf(count, draft.leases.support) }))],
    [
      256,
      (count) =>
        republished((draft) => Object.assign(draft, { rules: names(count).map((id) => ({ ...draft.rules[0], id })) })),
    ],
    [
      64,
      (count) =>
        republished(({ rules }) => Object.assign(rules[0], { conditions: names(count).map((name) => equals([name])) })),
    ],
    [128, (count) => republished(({ rules }) => Object.assign(rules[0], { conditions: [equals(names(count))] }))],
    [4096, (count) => republished(() => {}, { ...NO_REVOCATIONS, leases: names(count) })],
  ];
  for (const [limit, make] of limits) {
    assert.ok(await load(await make(limit)));
    assert.match(await refusalOf(make(limit + 1)), 'limit');
  }
  const huge = republished(({ leases }) => Object.assign(leases.support, { subjects: ['x'.repeat(4 << 20)] }));
  assert.match(await refusalOf(huge), 'limit of 4 MiB');
});

test('a trust file holds 256 authorizations, and no more', async () => {
  let long = trust;
  while (long.authorizations.length < 256) long = await issuer.reauthorize(long, signers.root, grants, []);
  assert.ok(await load({ ...release, trust: long }));
  assert.match(
    await refusalOf({ ...release, trust: await issuer.reauthorize(long, signers.root, grants, []) }),
    'limit',
  );
});

test("a gate's key never holds a person's role, and a receipt key is never just dropped", async () => {
  const widened = (name) =>
    grants.map((grant) => (grant.name === name ? { ...grant, roles: ['override-authorizer', ...grant.roles] } : grant));
  for (const name of ['receipt', 'recovery']) assert.match(await refusalOf(withGrants(widened(name))), 'one role only');
  assert.match(
    await refusalOf(withGrants([...grants, grantFor.approver('twin', signers.receipt.publicKey)])),
    'granted twice',
  );

  const retiring = (await withGrants(grants.filter(({ name }) => name !== 'receipt'))).trust;
  assert.match(
    await refusalOf({ ...release, trust: await issuer.reauthorize(retiring, signers.root, grants, []) }),
    'was retired',
  );
  const [first, second] = retiring.authorizations;
  const silent = await resigned(second, signers.root, { payload: { ...second.body.payload, retired: [] } });
  assert.match(
    await refusalOf({ ...release, trust: { ...trust, authorizations: [first, silent] } }),
    'dropped but not retired',
  );
});

test('a key that verifiers could disagree about is refused', async () => {
  const vectors = JSON.parse(readFileSync(new URL('../../vectors/ed25519.json', import.meta.url), 'utf8'));
  const odd = (vectors.cases ?? vectors).filter(({ name }) => /(small|mixed)-order key/.test(name));
  assert.ok(odd.length > 2);
  for (const { key } of odd)
    assert.match(
      await refusalOf(withGrants([...grants, grantFor.approver('odd', key)])),
      /anybody could sign|not a proper/,
    );
});

test('only the root extends the chain, and naming a root does not borrow its fingerprint', async () => {
  const [first, second] = (await withGrants(grants)).trust.authorizations;
  const usurped = { ...trust, authorizations: [first, await resigned(second, signers.admin)] };
  assert.match(await refusalOf({ ...release, trust: usurped }), 'not signed by the root');
  const naming = await resigned(second, signers.root, {
    payload: { ...second.body.payload, root: keySigner(newKey()).publicKey },
  });
  const loaded = await load({ ...release, trust: { ...trust, authorizations: [first, naming] } });
  assert.equal(loaded.summary.fingerprints, authority.summary.fingerprints);
});

test('authority only moves forward', async () => {
  const revoked = { ...NO_REVOCATIONS, leases: ['old'] };
  const second = await load(await republished(() => {}, revoked));
  const sibling = await load(await republished(() => {}, revoked));
  const after = async (before, revocations) => load(await republished(() => {}, revocations, before.release));
  const third = await after(second, revoked);
  assert.equal([authority.precedes(second), authority.precedes(third), second.precedes(second)], [true, true, true]);
  assert.throws(() => second.requireSuccessor(authority), /not newer/);
  assert.throws(() => second.requireSuccessor(sibling), /not newer/);
  assert.throws(() => sibling.requireSuccessor(third), /follows another/);
  const forgetful = await after(second, NO_REVOCATIONS);
  assert.throws(() => second.requireSuccessor(forgetful), /forgets that "old" was revoked/);
});

test('the core stamps no reserved event, no allow that it did not decide, and nothing for a key without the role', () => {
  const stamp = (note, signer = signers.receipt, log = 'primary') => {
    const head = emptyHead(trust.deployment, `${'0'.repeat(16)}/${log}`);
    return () =>
      authority.stamp({ head, moment: MOMENT, roll: true, signer: signer.publicKey }, [authority.noteLine(note)], []);
  };
  const refused = (code) => (error) => error.code === code;
  const prune = { event: 'prune', detail: {} };
  const allow = {
    event: 'allow',
    base: 'allow',
    reason: 'PDP-ALLOWED',
    agent: 'bot',
    operation: 'pay',
    lease: 'support',
    case: '1'.repeat(64),
  };
  assert.not.throws(stamp(prune));
  assert.throws(stamp({ event: 'limit', count: 1 }), refused('RCT-LIMIT-UNSUPPORTED'));
  assert.throws(stamp(allow), refused('RCT-RECEIPT-INVALID'));
  assert.throws(stamp(prune, signers.receipt, 'fallback'), refused('RCT-RECEIPT-INVALID'));
  assert.throws(stamp(prune, signers.admin), refused('RCT-SIGNER-UNAUTHORIZED'));
});

test('a trap costs one call, and the next gets a fresh instance with the same authority', () => {
  const call = { request: { agent: 'bot', operation: 'pay' }, argsText: '{"amount":9000,"to":"a"}' };
  assert.throws(
    () => core.run('load_release', authority.text),
    (error) => error.code === 'CORE-TRAP',
  );
  assert.is(authority.check(MOMENT, call).reason, 'RULE-DENY');
});

test.run();
