// What people type first, or by mistake.
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BOT, forewrit, Project } from '../support/project.js';

test('help takes a command, and a mistyped command gets the nearest one', () => {
  assert.match(forewrit(['help', 'verify']).stdout, /^Usage: forewrit verify /);
  assert.match(forewrit(['-v']).stdout, /^\d+\.\d+\.\d+\n$/);
  assert.match(forewrit(['publsh']).stderr, 'Did you mean publish?');
});

test('a mistake in the command gets no verdict on the log, and replaces no file', () => {
  const project = Project.create();
  project.must('checkpoint', '--out', 'kept.checkpoint');
  project.write('audit.zip', 'PK');
  for (const [args, advice] of [
    [['verify', 'kept.checkpoint'], 'as --checkpoint'],
    [['verify', '.forewrit/trust.json'], 'as --trust'],
    [['verify', 'audit.zip'], 'Unpack it'],
    [['verify', '--root', ''], '64 hexadecimal digits'],
    [['verify', '--root', 'a7f054d8'], '64 hexadecimal digits'],
    [['checkpoint', '--out', 'audit.zip'], 'exists already'],
    [['prove', '0', '--out', 'audit.zip'], 'exists already'],
  ]) {
    const { status, stdout, stderr } = project.cli(...args);
    assert.equal([status, stdout], [2, '']);
    assert.match(stderr, advice);
  }
  assert.is(readFileSync(project.path('audit.zip'), 'utf8'), 'PK');
});

test('after a restore, each message leads to putting the files back', async () => {
  const project = Project.create();
  const [segment] = project.files();
  const backup = readFileSync(segment);
  const gate = await project.open();
  await gate.call('read', {}, BOT);
  await gate.close();
  const newest = readFileSync(segment);

  writeFileSync(segment, backup);
  assert.match(project.cli('status').stdout, 'after putting the newest files back');
  assert.match(project.cli('verify').stdout, '`forewrit recover --dry-run`');
  assert.match(project.cli('recover', '--dry-run').stdout, 'put them back first');
  assert.is(project.cli('recover', '--yes').status, 1);
  writeFileSync(segment, newest);
  assert.match(project.must('recover', '--yes').stdout, 'Its files are back');
});

test('revoking a receipt key says that verifiers still accept it', () => {
  const project = Project.create();
  project.must('rotate', '--add', 'second', '--as', 'receipt');
  assert.match(project.must('revoke', 'key', 'second').stdout, 'until it is retired');
  assert.not.match(project.must('revoke', 'key', 'approver').stdout, 'verifiers');
});

test.run();
