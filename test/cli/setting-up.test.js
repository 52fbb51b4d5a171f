import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { COMMANDS } from '../../dist/hosts/node/cli/commands.js';
import { hasProgram, needing } from '../support/needs.js';
import { BOT, CLI, forewrit, POLICY, Project } from '../support/project.js';

const PASSPHRASE = { FOREWRIT_PASSPHRASE: 'a long passphrase' };

test('every command has help with an example, and takes --json', () => {
  const names = Object.values(COMMANDS).flatMap(Object.keys);
  const overview = forewrit(['--help']).stdout;
  for (const name of names) {
    const { status, stdout } = forewrit([name, '--help']);
    assert.equal([name, status], [name, 0]);
    assert.match(stdout, new RegExp(`--json[^]*Examples?:\\n.*forewrit ${name}`));
    assert.match(overview, `  ${name} `);
  }
});

test('a command that cannot run exits with 2 and says what to do, as JSON too', () => {
  const cases = [
    [['stats'], 'forewrit --help'],
    [['status', '--expires'], 'forewrit status --help'],
    [['status', 'now'], 'too many'],
    [['status'], 'forewrit init'],
  ];
  for (const [args, advice] of cases) {
    const { status, json, stderr } = forewrit([...args, '--json']);
    assert.is(status, 2);
    assert.match(json.error.message, advice);
    assert.match(stderr, advice);
  }
});

test('init writes a starter policy, private keys, and a .gitignore that lets only trust.json through', () => {
  const project = new Project();
  assert.is(forewrit(['--dir', project.dir, 'init', '--dev']).status, 0);
  execFileSync('git', ['init', '-q'], { cwd: project.dir });
  const seen = execFileSync('git', ['ls-files', '--others', '--exclude-standard'], {
    cwd: project.dir,
    encoding: 'utf8',
  });
  assert.is(seen, '.forewrit/trust.json\nforewrit.yaml\n');
  for (const name of ['root', 'admin', 'approver', 'receipt', 'recovery'])
    assert.is(statSync(project.keyFile(name)).mode & 0o777, 0o600);
  const status = project.must('status', '--json').json;
  assert.equal([status.ready, status.devKeys, status.rollbackResistance], [true, true, 'project']);
  assert.match(project.cli('init', '--dev').stderr, 'has a deployment already');
});

test('init changes nothing if the policy is wrong, or if it would have to leave keys bare unasked', () => {
  const project = new Project();
  assert.match(project.cli('init').stderr, '--dev');
  project.write('forewrit.yaml', POLICY.replace('args.amount', 'args.amout'));
  assert.match(project.cli('init', '--dev').stderr, /^forewrit.yaml:18:\d+: .*Did you mean args.amount\?/);
  assert.not.ok(existsSync(project.path('.forewrit')));
});

test("people's keys are locked, and a gate runs without them", async () => {
  const project = new Project(undefined, PASSPHRASE);
  project.write('forewrit.yaml', POLICY);
  project.must('init');
  assert.is(project.must('status', '--json').json.devKeys, false);
  const gate = await project.open();
  const { requestId } = await gate.call('pay', { amount: 2000, to: 'a' }, BOT);
  const approve = (env) => forewrit(['approve', requestId, '--yes', '--json'], { cwd: project.dir, env });
  assert.is(approve({}).json.error.code, 'KEY-LOCKED');
  assert.is(approve({ FOREWRIT_PASSPHRASE: 'a wrong passphrase' }).json.error.code, 'KEY-PASSPHRASE');
  assert.is(approve(PASSPHRASE).status, 0);
  assert.is((await gate.resume(requestId)).status, 'completed');
  await gate.close();
});

/** Types each answer when the prompt before it has appeared. */
const TYPIST = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[2], sys.argv[2:])
answers, seen = sys.argv[1].split('|'), b''
try:
    while chunk := os.read(terminal, 4096):
        seen += chunk
        if answers and seen.endswith(b': '): os.write(terminal, answers.pop(0).encode() + b'\\r')
except OSError: pass
sys.stdout.buffer.write(seen)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`;

needing(
  test,
  'python3',
  hasProgram('python3'),
)('on a terminal the passphrase is asked for twice, and never shown', () => {
  const project = new Project();
  const type = (answers, ...args) =>
    spawnSync('python3', ['-c', TYPIST, answers, process.execPath, CLI, ...args], {
      cwd: project.dir,
      encoding: 'utf8',
      timeout: 60_000,
    });
  assert.match(type('first attempt|second attempt', 'init').stdout, 'passphrases differ');
  const { status, stdout } = type('open sesame|open sesame', 'init');
  assert.equal([status, stdout.includes('sesame')], [0, false]);
  assert.match(readFileSync(project.keyFile('root'), 'utf8'), 'ENCRYPTED');
  assert.is(type('open sesami|open sesame', 'publish').status, 0);
});

test("init takes people's public keys, and leaves none of their private ones on the machine", () => {
  const project = new Project();
  const [root, admin] = ['root.pem', 'admin.pem'].map(
    (file) => project.must('keygen', file, '--dev', '--json').json.publicKey,
  );
  assert.match(project.cli('keygen', 'root.pem', '--dev').stderr, 'left as it is');
  project.must('init', '--root-key', root, '--admin-key', admin);
  const { ready, keys } = project.must('status', '--json').json;
  assert.equal([ready, keys.filter(({ here }) => here).map(({ name }) => name)], [true, ['receipt', 'recovery']]);
  assert.match(project.cli('publish').stderr, '--key FILE');
  project.must('publish', '--key', 'admin.pem');
  project.must('rotate', '--remove', 'setup', '--key', 'root.pem');
});

test('status says when forewrit.yaml has been edited since it was published', () => {
  const project = Project.create();
  const warns = () => project.must('status').stdout.includes('forewrit publish');
  project.write('forewrit.yaml', `${POLICY}# Only a comment.\n`);
  assert.not.ok(warns());
  project.write('forewrit.yaml', POLICY.replace('5000', '100'));
  assert.ok(warns());
  project.must('publish');
  assert.not.ok(warns());
});

test('status fails when something expires within the time given', () => {
  const project = Project.create();
  assert.is(project.cli('status', '--expires-within', '89d').status, 0);
  const { status, json } = project.cli('status', '--expires-within', '91d', '--json');
  assert.equal([status, json.ready, json.expiring.map(({ what }) => what)], [1, true, ['lease support']]);
  assert.is(project.cli('status', '--expires-within', 'soon').status, 2);
});

test.run();
