// verify, log, prove, checkpoint and export, on logs that a real gate wrote.
import { execFile, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { verifyFiles } from '../../dist/hosts/node/verifying/verify-files.js';
import { LogWriter, trustFile } from '../../scripts/vectors/log-writer.js';
import { hasProgram, needing } from '../support/needs.js';
import { BOT, CLI, forewrit, freshFolder, LIBRARY, POLICY, Project } from '../support/project.js';
import * as second from '../support/second-verifier.js';
import { allVectors } from '../support/vectors.js';

const repository = fileURLToPath(new URL('../..', import.meta.url));
const read = (path) => fs.readFileSync(path, 'utf8');
const ARGS = { amount: 120, to: 'acct-\u202e7', note: 'opaque words' };

/** It has an allow, a denial, an approval, an allow that never ended, a rotation, and several segments. */
const project = Project.create(`${POLICY}log: { segment: 2KiB }\n`);
{
  project.must('checkpoint', '--out', 'first.checkpoint');
  const gate = await project.open();
  await gate.call('pay', ARGS, { ...BOT, subject: 'user-1' });
  await gate.call('pay', { amount: 9000, to: 'a' }, BOT);
  const { requestId } = await gate.call('pay', { amount: 2000, to: 'a' }, BOT);
  project.must('approve', requestId, '--yes');
  await gate.resume(requestId);
  await gate.close();
  const dies = `const gate = await (await import(process.argv[1])).openGate({ handlers: { read: () => process.exit() } });
    await gate.call('read', {}, { agent: 'bot' });`;
  spawnSync(process.execPath, ['--input-type=module', '-e', dies, LIBRARY], { cwd: project.dir });
  project.must('checkpoint', '--out', 'early.checkpoint');
  project.must('rotate', 'receipt');
}
const { fingerprint, receipts } = project.must('verify', '--json').json;

/** On this machine, so it is checked against the same protected state. */
function copy(env) {
  const copied = new Project(freshFolder(), env);
  fs.cpSync(project.dir, copied.dir, { recursive: true });
  return copied;
}

const elsewhere = () => ({ XDG_STATE_HOME: freshFolder(), XDG_CONFIG_HOME: freshFolder() });
const edit = (path, change) => fs.writeFileSync(path, change(read(path)));

function snapshot(...folders) {
  const paths = folders.flatMap((folder) =>
    fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
  );
  return paths.map((path) => [path, fs.statSync(path).mtimeMs]);
}

test('verify needs no addon and no keys, and writes nothing', () => {
  const bare = freshFolder();
  fs.cpSync(join(repository, 'dist'), join(bare, 'dist'), {
    recursive: true,
    filter: (path) => !/\.(node|d\.ts)$/.test(path),
  });
  for (const name of ['node_modules', 'package.json']) fs.symlinkSync(join(repository, name), join(bare, name));
  const before = snapshot(project.dir, project.stateFolder);
  const env = { ...process.env, XDG_CONFIG_HOME: freshFolder() };
  const run = spawnSync(process.execPath, [join(bare, 'dist/hosts/node/cli/main.js'), 'verify'], {
    cwd: project.dir,
    env,
  });
  assert.match(String(run.stdout), `Intact and complete: ${project.receipts().length} receipts`);
  assert.is(run.status, 0);
  assert.equal(snapshot(project.dir, project.stateFolder), before);
});

test('away from protected state, only a checkpoint makes it complete', () => {
  const away = copy(elsewhere());
  assert.match(away.cli('verify').stdout, 'the end is unproven');
  assert.is(project.cli('verify', '.forewrit/log', '--trust', '.forewrit/trust.json').status, 3);
  assert.is(forewrit(['verify', away.dir, '--checkpoint', away.path('early.checkpoint')]).status, 0);
  assert.match(away.cli('checkpoint').stderr, 'where the gate runs');
  edit(away.path('early.checkpoint'), (text) => text.replaceAll('\n', '\r\n'));
  const { status, stderr } = away.cli('verify', '--checkpoint', 'early.checkpoint');
  assert.is(status, 2);
  assert.match(stderr, /early\.checkpoint: .*CRLF/);
});

test('a fault is named with its file, line and kind, and nothing vouches for that log', () => {
  const changed = copy();
  const path = changed.files().find((file) => read(file).includes('RULE-DENY'));
  const line =
    read(path)
      .split('\n')
      .findIndex((text) => text.includes('RULE-DENY')) + 1;
  edit(path, (text) => text.replace('RULE-DENY', 'RULE-DENX'));
  const { status, stdout } = changed.cli('verify');
  assert.is(status, 1);
  assert.match(stdout, `Tampering in ${path.slice(changed.dir.length + 1)}, line ${line}:`);
  const listed = changed.cli('log', '--json');
  assert.equal([listed.status, listed.json.map(({ event }) => event)], [1, ['activate', 'allow']]);
  assert.match(listed.stderr, 'only what verified');
  assert.equal([changed.cli('checkpoint').status, changed.cli('export', 'out').status], [1, 1]);
  assert.equal(fs.readdirSync(changed.dir), fs.readdirSync(project.dir));
});

test('a log that is cut short, torn, gone or under another root is never a success', async () => {
  const faultAfter = async (change) => {
    const changed = copy();
    change(changed);
    return (await verifyFiles({ paths: [], dir: changed.dir })).fault.code;
  };
  assert.is(await faultAfter((log) => fs.rmSync(log.files().at(-1))), 'LOG-TRUNCATED');
  assert.is(await faultAfter((log) => fs.rmSync(log.path('.forewrit/log'), { recursive: true })), 'LOG-TRUNCATED');
  assert.is(await faultAfter((log) => fs.appendFileSync(log.files().at(-1), '{"agent"')), 'LOG-TORN');
  assert.is(forewrit(['verify', freshFolder()]).status, 2);
  assert.is(project.cli('verify', '--root', '0'.repeat(64)).status, 1);

  const replaced = copy();
  const forged = trustFile([{}], { deployment: project.trust.deployment });
  replaced.write('.forewrit/trust.json', JSON.stringify(forged));
  assert.is(replaced.cli('verify', '--json').json.fault.code, 'ROOT-MISMATCH');
});

test('log filters, and joins each allow to its outcome', () => {
  const listed = (...args) => project.must('log', '--json', ...args).json;
  const outcomes = listed('--verdict', 'allow').map(({ outcome, approver }) => [outcome, approver !== undefined]);
  assert.equal(outcomes, [
    ['completed', false],
    ['completed', true],
    ['unknown', false],
  ]);
  assert.equal(
    listed('--unresolved').map(({ operation }) => operation),
    ['read'],
  );
  assert.equal(
    listed('--operation', 'pay', '--agent', 'bot', '--since', '1h', '--last', '2').map(({ event }) => event),
    ['waiting', 'allow'],
  );
  assert.equal(listed('--until', '2020-01-01'), []);
  assert.match(project.must('log').stdout, /deny +bot +pay +RULE-DENY\n.*outcome unknown/s);
  assert.match(project.cli('log', '--verdict', 'denied').stderr, 'allow, ask, deny, quarantine');
});

test('a proof discloses nothing unless asked, and then can be checked against arguments', () => {
  const { id } = project.must('log', '--json', '--verdict', 'allow').json[0];
  const closed = project.must('prove', id).stdout;
  assert.not.match(closed, /acct|user-1/);
  const auditor = new Project(freshFolder(), elsewhere());
  const open = project.must('prove', '1', '--disclose').stdout;
  assert.not.match(open, ARGS.note);
  auditor.write('trust.json', JSON.stringify(project.trust));
  auditor.write('proof.json', open);
  auditor.write('args.json', JSON.stringify(ARGS));
  assert.match(auditor.must('verify', 'proof.json', '--args', 'args.json').stdout, /user-1.*acct-\\u202e7.*retired/s);
  second.verifyProof({ trust: project.trust, proof: open, args: JSON.stringify(ARGS) });
  auditor.write('args.json', JSON.stringify({ ...ARGS, note: 'other words' }));
  assert.is(auditor.cli('verify', 'proof.json', '--args', 'args.json').status, 1);
  assert.match(project.cli('prove', '999').stderr, 'no receipt 999');
});

test('the examples of docs/auditing.md run, and the second verifier accepts that export', () => {
  const page = read(join(repository, 'docs/auditing.md'));
  const blocks = (language) =>
    [...page.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, code]) => code);
  project.write('example.mjs', blocks('js')[0]);
  fs.mkdirSync(project.path('node_modules'));
  fs.symlinkSync(repository, project.path('node_modules/forewrit'));
  const script = `forewrit() { "$NODE" "$CLI" "$@"; }\n${blocks('sh').join('')}"$NODE" example.mjs`;
  const env = { ...process.env, NODE: process.execPath, CLI, ROOT: fingerprint };
  const { status, stdout, stderr } = spawnSync('sh', ['-ec', script], { cwd: project.dir, env, encoding: 'utf8' });
  fs.rmSync(project.path('node_modules'), { recursive: true });
  assert.is(status, 0, stderr);
  assert.match(stdout, new RegExp(`Intact and complete: ${receipts} receipts.*RULE-DENY.*Valid.*true pay\\n$`, 's'));

  const names = fs.readdirSync(project.path('audit')).sort();
  assert.equal(names.slice(1), ['log', 'trust.json']);
  const files = fs.readdirSync(project.path('audit/log')).map((name) => read(project.path('audit/log', name)));
  assert.ok(second.verifyLog({ trust: project.trust, files, checkpoints: [read(project.path('audit', names[0]))] }));
  assert.match(project.cli('export', 'audit').stderr, 'not empty');
  project.must('export', 'policies', '--policies');
  assert.equal(fs.readdirSync(project.path('policies/artifacts')), fs.readdirSync(project.path('.forewrit/artifacts')));
});

test('while a gate writes, every verdict is intact and complete', async () => {
  const busy = Project.create(`${POLICY}log: { segment: 64KiB }\n`);
  const gate = await busy.open();
  let writing = true;
  const writer = (async () => {
    while (writing) await gate.call('pay', { amount: 1, to: 'a' }, BOT);
  })();
  try {
    let sawWriter = false;
    for (let round = 0; round < 500 && !sawWriter; round++) {
      const verdict = await verifyFiles({ paths: [], dir: busy.dir, quick: true });
      assert.ok(verdict.complete, verdict.fault?.message);
      sawWriter = verdict.live;
    }
    assert.ok(sawWriter);
    await promisify(execFile)(process.execPath, [CLI, 'export', 'out'], { cwd: busy.dir });
  } finally {
    writing = false;
    await writer;
    await gate.close();
  }
  busy.must('verify', 'out');
});

test('a commit past a tail that does not move is reported, and no checkpoint covers it', async () => {
  const crashed = Project.create();
  const state = join(crashed.stateFolder, 'state');
  const before = fs.readFileSync(state);
  const gate = await crashed.open();
  await gate.call('pay', { amount: 9000, to: 'a' }, BOT);
  await gate.close();
  fs.writeFileSync(state, before);
  assert.match(crashed.must('verify').stdout, /2 receipts.*past the protected tail/s);
  assert.is(crashed.must('checkpoint', '--json').json.size, 1);
});

test('after a prune, an early checkpoint and an early receipt need the archive', () => {
  project.must('prune', '--before', '0s');
  const verify = (...paths) => project.cli('verify', ...paths, '--checkpoint', 'first.checkpoint');
  assert.match(project.must('verify').stdout, 'went to an archive');
  assert.equal([verify().status, verify('.forewrit/archive', '.forewrit/log').status], [3, 0]);
  assert.match(verify().stdout, 'first.checkpoint lies in the pruned part');
  assert.equal([project.cli('prove', '1').status, project.cli('prove', '1', '.forewrit/archive').status], [2, 0]);
});

test('an approval bundle holds at its time and under its root, and not later', () => {
  const { files, request_id: id, now } = Object.values(allVectors()).find(({ expect }) => expect?.outcome === 'PASS');
  const bundle = new Project();
  for (const [path, content] of Object.entries(files)) bundle.write(path, content);
  const verify = (...args) => bundle.cli('verify', `inbox/${id}`, ...args);
  assert.match(verify('--at', now).stdout, /^Authorized/);
  assert.equal([verify('--at', '2999-01-01').status, verify('--at', now, '--root', fingerprint).status], [1, 1]);
});

const large = new Project();
const padded = new LogWriter(trustFile());
const filler = { event: 'revoke', detail: { pad: 'x'.repeat(230_000) } };
for (let segment = 0; segment < 4; segment++)
  (segment > 0 ? padded.roll() : padded).commit(Array(36).fill(filler)).commit([filler]);
large.write('trust.json', JSON.stringify(padded.trust));
for (const [name, text] of Object.entries(padded.files)) large.write(`log/${name}`, text);

needing(
  test,
  'script',
  hasProgram('script'),
)('a terminal gets a progress bar', () => {
  const { stdout } = spawnSync('script', ['-qc', `"${process.execPath}" "${CLI}" verify log`, '/dev/null'], {
    cwd: large.dir,
  });
  assert.match(String(stdout), /verifying \[[#.]+\] \d+%.*148 receipts/s);
});

test('a log large enough for several threads gets the first of its faults', () => {
  for (const name of ['2.jsonl', '4.jsonl']) edit(large.path('log', name), (text) => text.replace('xx"', 'xy"'));
  const { json, stderr } = large.cli('verify', 'log', '--json');
  assert.equal([json.fault.file, json.fault.line, stderr], ['log/2.jsonl', 2, '']);
});

test.run();
