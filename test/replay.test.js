import { createHash } from 'node:crypto';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { nodePlatform } from '../dist/hosts/node/platform.js';
import { Authority } from '../dist/hosts/portable/authority.js';
import { emptyHead } from '../dist/hosts/portable/formats.js';
import { currentEligibility, replayOn } from '../dist/hosts/portable/replay.js';
import { BOT, POLICY, Project } from './support/project.js';
import { withoutAddon } from './support/without-addon.js';

const project = Project.create(`${POLICY}log: { segment: 4KiB }\n`);
const pay = (gate, amount) => gate.call('pay', { amount, to: 'Zoë', note: 'private' }, BOT);

function contents(...folders) {
  const files = folders.flatMap((folder) => project.files(folder));
  return Object.fromEntries(files.map((file) => [file, readFileSync(file, 'utf8')]));
}

const inputs = () => ({
  trust: project.trust,
  files: contents('log', 'fallback'),
  cases: contents('cases'),
  releases: contents('artifacts'),
});

const replay = (change = {}) => replayOn(nodePlatform(), { ...inputs(), ...change });

const edited = (files, change) => Object.fromEntries(Object.entries(files).map(([name, text]) => [name, change(text)]));

const DECISIONS = 10;

test.before(async () => {
  let failures = 0;
  const failing = (log) =>
    Object.assign(Object.create(log), {
      append: (...args) => (failures-- > 0 ? Promise.reject(new Error('no space')) : log.append(...args)),
      read: (...args) => log.read(...args),
    });
  const providers = (usual) => ({
    ...usual,
    log: (stream, kind) => (kind === 'primary' ? failing(usual.log(stream, kind)) : usual.log(stream, kind)),
  });
  const gate = await project.open({ providers });
  await Promise.all([pay(gate, 1), pay(gate, 9000), gate.call('nothing', { a: 1 }, BOT)]);
  await gate.approve((await pay(gate, 2000)).requestId, project.signer('approver'));
  assert.is((await pay(gate, 2000)).status, 'completed');
  project.publish(POLICY.replace('5000', '1500').concat('log: { segment: 4KiB }\n'));
  assert.is((await pay(gate, 2000)).status, 'denied');
  failures = 1;
  assert.is((await pay(gate, 2)).reason, 'PEP-EVIDENCE-UNAVAILABLE');
  failures = 1;
  assert.is((await pay(gate, 9000)).receipt.log, 'fallback');
  assert.is((await pay(gate, 3)).status, 'completed');
  await gate.call('pay', { amount: Number.NaN }, BOT);
  await gate.close();
});

test('every case replays, in both logs and across a policy change, and nothing is written', () => {
  const state = readFileSync(`${project.stateFolder}/state`);
  const { json } = project.must('replay', '--json');
  assert.equal([json.ok, json.complete, json.decisions, json.same], [true, true, DECISIONS, DECISIONS]);
  assert.is(json.strays, 2, 'the cases of the two failed commits');
  assert.equal(
    json.releases.map(({ eligible }) => eligible),
    [false, true],
  );
  assert.equal(readFileSync(`${project.stateFolder}/state`), state);
});

test('a copy replays with no keys and no protected state', () => {
  const copy = new Project();
  cpSync(project.dir, copy.dir, { recursive: true });
  assert.match(copy.must('replay').stdout, /^Same: 10 of 10 decisions.*not proven complete/s);
  for (const file of copy.files('artifacts')) rmSync(file);
  const { status, stdout } = copy.cli('replay');
  assert.is(status, 2);
  assert.match(stdout, /Restore from a backup:\n {2}artifacts\/[0-9a-f]{64}\.json/);
  writeFileSync(copy.files()[0], readFileSync(copy.files()[0], 'utf8').replace('"deny"', '"allow"'));
  assert.is(copy.cli('replay').status, 1);
});

test('deleted and torn cases are counted, and are no failure', async () => {
  const none = await replay({ cases: {} });
  assert.equal([none.ok, none.same, none.missing], [true, 0, DECISIONS]);
  const { cases } = inputs();
  const [name, text] = Object.entries(cases).find(([file]) => file.includes('primary'));
  const [first, ...rest] = text.split('\n');
  for (let length = 0; length < first.length; length += length < first.length - 70 ? 61 : 7) {
    const torn = await replay({ cases: { ...cases, [name]: [first.slice(0, length), ...rest].join('\n') } });
    assert.equal([torn.ok, torn.missing], [true, 1], `cut at ${length}`);
  }
});

test('cases that were saved with CRLF and a byte-order mark, or come in small chunks, replay the same', async () => {
  const resaved = edited(inputs().cases, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`);
  assert.is((await replay({ cases: resaved })).same, DECISIONS);
  const bytewise = edited(inputs().cases, (text) => [...Buffer.from(text)].map((byte) => Uint8Array.of(byte)));
  assert.is((await replay({ cases: bytewise })).same, DECISIONS);
});

test('the case of an allow that was not recorded, and a hole of zeros, are no alteration', async () => {
  const { cases } = inputs();
  const withoutDenials = edited(cases, (text) => text.replace(/^.*"original":.*\n/gm, ''));
  const lost = await replay({ cases: withoutDenials });
  assert.equal([lost.ok, lost.altered, lost.missing > 0], [true, 0, true]);
  const [name, text] = Object.entries(cases).find(([file]) => file.includes('primary'));
  const holed = await replay({ cases: { ...cases, [name]: `{"@form${'\0'.repeat(99)}${text}` } });
  assert.is(holed.same, DECISIONS);
});

test('an altered case is a failure, wherever the change is', async () => {
  const { cases } = inputs();
  const [name, text] = Object.entries(cases).find(([file]) => file.includes('primary'));
  const changes = [
    ['"amount":1,', '"amount":2,'],
    [/"seq":\d+/, '"seq":999'],
    [/"seq":\d+/, '"seq":2'],
    ['"seq"', '"sek"'],
    ['{"@format"', '["@format"'],
    [/"clock":\d/, '"clock":9'],
  ];
  for (const [from, to] of changes) {
    const { ok, altered, same, failures } = await replay({ cases: { ...cases, [name]: text.replace(from, to) } });
    assert.equal([ok, altered, same, failures[0].case], [false, 1, DECISIONS - 1, { file: name, line: 1 }], to);
  }
});

test('receipts that do not verify are never a success', async () => {
  const { files } = inputs();
  const [first, ...later] = Object.keys(files);
  const forged = await replay({ files: edited(files, (text) => text.replaceAll('RULE-DENY', 'RULE-DENX')) });
  assert.equal([forged.ok, forged.fault.code], [false, 'LOG-LINE-CHANGED']);
  const flip = (_, digit) => `"@seal":"${digit === '0' ? 1 : 0}`;
  const unsigned = files[first].replace(/"@seal":"(.)/g, flip);
  const { ok, same, fault } = await replay({ files: { [first]: unsigned } });
  assert.equal([ok, same, fault.code], [false, 0, 'LOG-SIGNATURE']);
  const headless = await replay({ files: Object.fromEntries(later.map((name) => [name, files[name]])) });
  assert.equal([headless.ok, headless.fault.code], [false, 'LOG-SEGMENT-MISSING']);
});

test('a gate that signs a wrong decision, or rests on a forged approval, is caught', async () => {
  const kept = project.lines('cases').find(({ request }) => request.override);
  const authority = await Authority.load(
    nodePlatform(),
    readFileSync(project.path(`.forewrit/artifacts/${kept.authority}.json`)),
  );
  const signer = project.signer('receipt');
  const context = { head: emptyHead(project.trust.deployment, kept.store), moment: kept.moment, roll: true };
  const argsText = JSON.stringify({ ...kept.args, note: 'private' });
  const signed = async (request, edit = (line) => line) => {
    const stamped = authority.stamp({ ...context, signer: signer.publicKey }, [], [{ request, argsText }]);
    const [header, line] = Buffer.from(stamped.lines).toString().split('\n').map(edit);
    const last = createHash('sha256').update(`\0${line}`).digest('hex');
    const signature = await signer.sign(Buffer.from(stamped.message.replace(stamped.head.last, last)));
    const seal = authority.seal({ ...stamped.head, last, frontier: [last] }, signer.publicKey, signature);
    const cases = { [`${kept.store.replace('/', '-')}-1-day.jsonl`]: stamped.cases };
    return replay({ files: { log: `${header}\n${line}\n${Buffer.from(seal.line)}` }, cases });
  };
  assert.is((await signed(kept.request)).same, 1);
  const { override, ...unapproved } = kept.request;
  const wrong = await signed(unapproved, (line) => line.replace('"waiting"', '"allow"'));
  assert.equal([wrong.ok, wrong.fault, wrong.different, wrong.failures[0].kind], [false, null, 1, 'differs']);
  assert.is(JSON.parse(wrong.failures[0].recomputed).event, 'waiting');
  const artifact = { ...override.artifact, signature: authority.release.rule.signature };
  const forged = await signed({ ...unapproved, override: { ...override, artifact } });
  assert.equal([forged.ok, forged.fault, forged.failures[0].kind], [false, null, 'forged']);
});

test('it needs no addon', () => {
  const { status, stdout } = withoutAddon(project, ['replay', '--json']);
  assert.equal([status, JSON.parse(stdout).same, JSON.parse(stdout).complete], [0, DECISIONS, true]);
});

test('eligibility compares a past release with a given snapshot', async () => {
  const [old, current] = (await replay()).releases;
  const snapshot = { floors: current.floors, time: { highest: 0 } };
  const standings = (release, against) => [
    ...new Set(currentEligibility(release, against).mismatches.map((m) => m.standing)),
  ];
  assert.equal(currentEligibility(current.floors, snapshot), { eligible: true, expired: false, mismatches: [] });
  assert.equal(standings(old, snapshot), ['superseded']);
  assert.equal(standings(current, old), ['ahead']);
  assert.equal(standings({ ...current.floors, rule: { ...current.floors.rule, digest: '0' } }, snapshot), ['forked']);
  assert.equal(standings({}, {}), ['unknown']);
  assert.is(currentEligibility(current, { ...snapshot, time: { highest: current.expires } }).eligible, false);
});

test.run();
