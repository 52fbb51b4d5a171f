import { readdirSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { wrap } from '../dist/hosts/node/index.js';
import { openTestGate } from '../dist/hosts/node/testing.js';
import { freshFolder, POLICY, Project } from './support/project.js';
import { withoutAddon } from './support/without-addon.js';

function cloned(policy = POLICY) {
  const project = new Project();
  project.write('forewrit.yaml', policy);
  return project;
}

test('a fresh clone is checked with no keys and no addon, and nothing is written', () => {
  const project = cloned();
  const home = freshFolder();
  const run = (...args) => withoutAddon(project, args, { XDG_STATE_HOME: home, XDG_CONFIG_HOME: home });
  assert.is(run('check').stdout, 'forewrit.yaml is valid: 2 operations, 1 lease, 2 rules.\n');
  const denied = run('check', 'pay', '{"amount": 9000, "to": "a"}');
  assert.is(denied.status, 1);
  assert.match(
    denied.stdout,
    /^deny: Rule cap matches\.\n.*RULE-DENY\n.*bot\n.*support\n.*cap \(deny\), large \(ask\)/,
  );
  assert.equal([readdirSync(project.dir), readdirSync(home)], [['forewrit.yaml'], []]);
});

test('arguments that JavaScript would change are refused by name', () => {
  const project = cloned();
  const refusals = [
    ['{"amount": 1, "amount": 9000}', /duplicate key.*"amount"/],
    ['{"amount": 9007199254740993}', /digits of an integer would change.*"amount": 9007199254740993/],
    ['{amount: 1}', /not valid JSON.*single quotes/],
  ];
  for (const [args, message] of refusals) {
    const { status, stderr } = project.cli('check', 'pay', args);
    assert.is(status, 2);
    assert.match(stderr, message);
  }
});

test('the agent has no default among several, and a misspelt taint is an error', () => {
  const project = cloned(POLICY.replace('[bot]', '[bot, other]'));
  assert.match(project.cli('check', 'read').stderr, /--agent NAME\. Use bot or other/);
  assert.match(project.cli('check', 'read', '--agent', 'bot', '--taint', 'secrit').stderr, /Did you mean secret\?/);
  const late = project.cli('check', 'read', '--agent', 'bot', '--at', '2999-01-01', '--json');
  assert.is(late.json.reason, 'PDP-LEASE-EXPIRED');
});

const CALLS = `# What support may do
- { operation: pay, args: { amount: 10, to: a }, expect: allow }
- name: over the cap
  operation: pay
  args: { amount: 9000, to: a }
  expect: ask
- { operation: pay, args: { amount: 9000, to: a }, expect: deny, rules: cap }
- { operation: pay, args: { amount: "1", to: a }, expect: allow }
- { operation: pay, args: { amount: 1, to: a, nite: 1 }, expect: deny, reason: RULE-DENY }
- { operation: nothing, expect: deny, reason: PDP-OPERATION-UNKNOWN }
`;

test('a file of expected verdicts reports each mismatch with its line, however it was saved', () => {
  const project = cloned();
  project.write('calls.yaml', CALLS);
  const { status, stdout } = project.cli('check', 'calls.yaml');
  assert.is(status, 1);
  assert.equal(stdout.split('\n'), [
    'calls.yaml:3: over the cap: expected ask, got deny (RULE-DENY). Rule cap matches.',
    'calls.yaml:7: pay: expected deny (rules: cap), got deny (RULE-DENY; rules: cap, large). Rule cap matches.',
    'calls.yaml:8: pay: expected allow, got deny (PDP-ARGUMENT-WRONG-TYPE). args.amount must be a whole number.',
    'calls.yaml:9: pay: expected deny (RULE-DENY), got deny (PDP-ARGUMENT-UNDECLARED). pay does not declare args.nite. Did you mean note?',
    '2 of 6 calls got the expected verdict.',
    '',
  ]);
  project.write('calls.yaml', `\ufeff${CALLS.replaceAll('\n', '\r\n')}`);
  assert.is(project.cli('check', 'calls.yaml').stdout, stdout);
});

test('mistakes in that file get a line and a fix, and an empty one does not pass', () => {
  const project = cloned();
  const mistakes = [
    ['{ operation: pya, expect: deny }', /Did you mean pay\?/],
    ['{ operation: pay, expcet: deny }', /Did you mean expect\?/],
    ['{ operation: pay, expect: denied }', /allow, ask, deny or quarantine/],
    ['{ operation: pay }', /has no expect/],
    ['{ operation: pay, agent: bto, expect: deny }', /Did you mean bot\?/],
    ['{ operation: pay, expect: deny, rules: [cpa] }', /Did you mean cap\?/],
    ['{ operation: pay, expect: deny, at: tomorrow }', /Write a date/],
    ['{ operation: pay, expect: deny, args: { amount: 9007199254740993 } }', /digits of an integer/],
    ['{ operation: pay, expect: deny, args: { to: 007 } }', /put it in quotes/],
    ['{ operation: pay, expect: deny, args: { to: a, to: b } }', /appears twice/],
    ['pay', /not a call/],
  ];
  project.write('calls.yaml', mistakes.map(([line]) => `- ${line}\n`).join(''));
  const { status, json } = project.cli('check', 'calls.yaml', '--json');
  assert.is(status, 2);
  assert.is(json.error.problems.length, mistakes.length);
  for (const [index, { line, message, fix }] of json.error.problems.entries()) {
    assert.is(line, index + 1);
    assert.match(`${message} ${fix}`, mistakes[index][1]);
  }
  project.write('calls.yaml', '# nothing yet\n');
  assert.match(project.cli('check', 'calls.yaml').stderr, /calls\.yaml:1:1: the file is not a list of calls/);
});

test('check, the test gate and a real gate agree', async () => {
  const project = Project.create(`
operations:
  save: { capability: write, base: ., args: { file: path, size: optional integer } }
  mail: { capability: communicate, args: { to: list of email } }
leases:
  all: { agents: bot, subjects: [ann], operations: [save, mail], expires: 1d }
rules:
  private: { effect: deny, operations: save, all: [{ field: args.file, under: private }] }
  big: { effect: ask, operations: save, all: [{ field: args.size, above: 9, absent: skip }] }
  leak:
    effect: quarantine
    operations: mail
    all: [{ field: taints, has: secret }, { field: args.to, not-under: example.com, absent: skip }]
`);
  project.write('private/a', '');
  symlinkSync('private', project.path('link'));
  const calls = [
    ['save', { file: 'a' }, 'PDP-ALLOWED'],
    ['save', { file: 'link/a' }, 'RULE-DENY'],
    ['save', { file: 'a', size: 10 }, 'RULE-ASK'],
    ['save', { file: '.forewrit/log' }, 'PDP-GATE-FILES'],
    ['save', {}, 'PDP-ARGUMENT-MISSING'],
    ['mail', { to: ['a@EXAMPLE.com'] }, 'PDP-ALLOWED', { taints: ['secret'] }],
    ['mail', { to: ['a@example.org'] }, 'RULE-QUARANTINE', { taints: ['secret'] }],
    ['mail', { to: [] }, 'PDP-CRITICAL-TAINT', { taints: ['critical'] }],
    ['mail', { to: [] }, 'PDP-LEASE-MISSING', { subject: 'bob' }],
  ];
  const handlers = { save() {}, mail() {} };
  const gates = [await project.open({ handlers }), await openTestGate({ dir: project.dir, handlers })];
  const verdicts = { completed: 'allow', pending: 'ask', denied: 'deny', quarantined: 'quarantine' };
  const expectations = [];
  for (const [operation, args, reason, { taints = [], subject = 'ann' } = {}] of calls) {
    const options = { agent: 'bot', subject, inputs: [wrap('text', { taints })] };
    const [real, tested] = await Promise.all(gates.map((gate) => gate.call(operation, args, options)));
    assert.equal([real.reason, tested.reason, tested.status], [reason, reason, real.status]);
    expectations.push({ operation, args, subject, taints, reason, expect: verdicts[real.status] });
  }
  await Promise.all(gates.map((gate) => gate.close()));
  project.write('calls.json', JSON.stringify(expectations, null, '\t'));
  assert.equal(project.must('check', 'calls.json', '--json').json, { calls: 9, passed: 9, mismatches: [] });
});

test.run();
