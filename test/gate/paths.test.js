import { mkdirSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BOT, CLI, freshFolder, Project } from '../support/project.js';

const COMPOSED = 'caf\u00e9';
const DECOMPOSED = 'cafe\u0301';

const POLICY = `
operations:
  open: { capability: read, base: work, args: { path: path } }
  move: { capability: write, args: { paths: list of path } }
leases:
  files: { agents: [bot], operations: [open, move], expires: 1d }
rules:
  confine: { effect: deny, operations: [open], all: [{ field: args.path, not-under: work }] }
  private: { effect: quarantine, operations: [open], all: [{ field: args.path, under: [work/secret, work/${COMPOSED}, work/alias] }] }
  keep: { effect: deny, operations: [move], all: [{ field: args.paths, overlaps: work/deep/kept, absent: skip }] }
`;

test.before(async (context) => {
  const project = Project.create(POLICY);
  for (const folder of ['work/secret', 'work/deep/kept', 'work/target', 'outside/inner'])
    mkdirSync(project.path(folder), { recursive: true });
  const links = {
    out: '../outside/inner',
    hidden: 'secret',
    dangling: '../outside/new',
    loop: 'loop',
    alias: 'target',
    'li\u00e9': '../outside',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, project.path('work', name));
  const gate = await project.open({ handlers: { open: ({ path }) => path, move: ({ paths }) => paths } });
  Object.assign(context, { project, gate, reasonOf: (path) => gate.check('open', { path }, BOT).reason });
});
test.after(({ gate }) => gate.close());

test('a path reaches the handler resolved', async ({ gate, project }) => {
  for (const path of ['a.txt', './deep/../a.txt', 'missing/../a.txt', `${project.dir}//work/./a.txt`]) {
    assert.is((await gate.call('open', { path }, BOT)).value, project.path('work/a.txt'));
  }
});

test('dots, links and lookalike folders do not lead out', ({ reasonOf }) => {
  for (const path of [
    '../outside',
    '../work-2/a',
    'out',
    'out/new/file',
    'out/../x',
    'dangling',
    'missing/../out/x',
    '/etc/passwd',
    '../WORK/a',
    'lie\u0301/x',
  ]) {
    assert.is(reasonOf(path), 'RULE-DENY', path);
  }
});

test('no spelling, letter case or link gets past a rule', ({ reasonOf }) => {
  for (const path of [
    'secret',
    'secret/a',
    'SECRET/a',
    'hidden/a',
    `${COMPOSED}/a`,
    `${DECOMPOSED}/a`,
    'CAF\u00c9/a',
    'target/a',
    'alias/a',
  ]) {
    assert.is(reasonOf(path), 'RULE-QUARANTINE', path);
  }
  for (const path of ['secrets/a', 'cafe/a']) assert.is(reasonOf(path), 'PDP-ALLOWED', path);
});

test('a path that cannot be resolved is denied', ({ gate, reasonOf }) => {
  for (const path of ['loop/a', '', 'a\0b', 'x'.repeat(5000), 7]) assert.is(reasonOf(path), 'PDP-ARGUMENT-WRONG-TYPE');
  assert.is(gate.check('move', { paths: ['relative'] }, BOT).reason, 'PDP-ARGUMENT-WRONG-TYPE');
});

test('a link to a name that is not text does not pass for a link to another', ({ project, reasonOf }) => {
  const notText = Buffer.from([0xff]);
  mkdirSync(Buffer.concat([Buffer.from(project.path('work/')), notText]));
  symlinkSync(notText, project.path('work/odd'));
  symlinkSync('secret', project.path('work/\ufffd'));
  assert.is(reasonOf('odd/key'), 'PDP-ARGUMENT-WRONG-TYPE');
});

test('a call may have 4,096 paths, with 256 KiB of text, and no more', ({ gate }) => {
  const move = (count, length) =>
    gate.check('move', { paths: Array(count).fill('/a'.repeat(length).slice(0, length)) }, BOT).reason;
  assert.equal([move(4096, 64), move(64, 4096)], Array(2).fill('PDP-ALLOWED'));
  assert.equal([move(4097, 2), move(65, 4033)], Array(2).fill('PDP-ARGUMENTS-OVER-4096-PATHS-OR-256-KIB'));
});

test('overlaps also matches the folders above', ({ gate, project }) => {
  const move = (path) => gate.check('move', { paths: [project.path('outside'), project.path(path)] }, BOT).verdict;
  assert.equal(['work/deep', 'work/deep/kept', 'work/deep/kept/a', 'work/deep/other'].map(move), [
    'deny',
    'deny',
    'deny',
    'allow',
  ]);
});

test("no path may overlap the gate's own files, whatever else is wrong with the call", async ({ gate, project }) => {
  const elsewhere = freshFolder();
  symlinkSync(elsewhere, project.path('.forewrit/fallback'));
  const own = [
    CLI,
    `${elsewhere}/x`,
    project.path('.forewrit/log/x'),
    project.path('forewrit.yaml'),
    project.dir,
    '/',
    project.stateFolder,
    project.keyFile('root'),
  ];
  for (const path of own) {
    const result = await gate.call('move', { paths: [path], undeclared: 1 }, { agent: 'stranger' });
    assert.equal([result.status, result.reason], ['quarantined', 'PDP-GATE-FILES'], path);
  }
});

test.run();
