// What needs a person, through the CLI.
import {
  appendFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { freshFolder, POLICY, Project } from '../support/project.js';
import { rejection } from '../support/rejection.js';
import { blocked, causesOf, crash, heals, pay, salvageOf, verifies, work } from './support.js';

const HOUR_MS = 3_600_000;
const clockAt = (offset) => ({ clock: { now: () => Date.now() + offset } });

/** Gives a function that puts the folder back as it is now. */
function backUp(folder) {
  const copy = freshFolder();
  cpSync(folder, copy, { recursive: true });
  return () => {
    rmSync(folder, { recursive: true });
    cpSync(copy, folder, { recursive: true });
  };
}

function contentsOf(project) {
  const entries = [project.dir, project.stateFolder].flatMap((folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true }),
  );
  return entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
}

function recover(project, ...flags) {
  const { status, json } = project.cli('recover', '--json', ...flags);
  return [status, json.recovered ?? json.error.code, json.cause];
}

test('with nothing wrong there is nothing to recover, and a crash needs no question', async () => {
  const project = Project.create();
  assert.equal(recover(project), [0, false, null]);
  crash(project, 'after-append');
  const manual = readFileSync(new URL('../../docs/recovery.md', import.meta.url), 'utf8');
  assert.is(project.cli('recover', '--dry-run').stdout, /\$ forewrit recover --dry-run\n([^`]*)/.exec(manual)[1]);
  assert.equal(recover(project), [0, true, 'crash']);
  verifies(project);
});

test('after init --attended a crash waits for a person, and a dry run changes nothing', async () => {
  const project = Project.create(POLICY, '--attended');
  crash(project, 'mid-append');
  const before = contentsOf(project);
  const { status, stdout } = project.cli('recover', '--dry-run');
  assert.is(status, 1);
  assert.match(stdout, /Found:\n.*stopped in the middle of a commit\nRecovery will:\n.*torn bytes/);
  assert.equal(contentsOf(project), before);
  assert.match((await blocked(project)).advice, /Run `forewrit recover`/);
  assert.equal(recover(project), [2, 'CONFIRMATION-NEEDED', undefined]);
  assert.equal(recover(project, '--yes'), [0, true, 'crash']);
  await work(project);
  verifies(project);
});

test('restoring the project under a running gate blocks it, even once the files are back, until a person recovers', async () => {
  const project = Project.create();
  const gate = await project.open();
  const restoreOld = backUp(project.dir);
  await work(project, 2);
  const restoreLog = backUp(project.path('.forewrit/log'));
  restoreOld();
  assert.is((await pay(gate)).reason, 'PEP-RECOVERY-ONLY');
  restoreLog();
  assert.is((await blocked(project)).cause, 'log-behind');
  assert.equal([(await pay(gate)).status, gate.ran], ['denied', []]);
  assert.equal(recover(project, '--yes'), [0, true, 'log-behind']);
  await heals(gate).finally(() => gate.close());
  verifies(project);
});

test('a loss is accepted only in so many words, shows for ever, and leaves old logs verifiable after a rotation', async () => {
  const project = Project.create();
  await work(project);
  const restoreOld = backUp(project.dir);
  await work(project, 2);
  const [lostFile] = project.files();
  const [whole, acknowledged] = [readFileSync(lostFile), project.receipts().length];
  restoreOld();
  const found = project.receipts().length;
  appendFileSync(lostFile, '{"half a line');
  assert.is((await blocked(project)).cause, 'log-behind');
  verifies(project, 1);
  assert.equal(recover(project, '--yes'), [1, false, 'log-behind']);
  assert.equal(recover(project, '--yes', '--accept-loss'), [0, true, 'log-behind']);
  assert.equal(salvageOf(project), ['{"half a line']);
  project.must('rotate', 'receipt');
  await work(project);
  const [gap] = verifies(project, 3).gaps;
  assert.equal([gap.acknowledged, gap.found], [acknowledged, found]);
  writeFileSync(lostFile, whole);
  assert.is(verifies(project, 3).gaps[0].found, acknowledged);
});

test('a log without its last commit, or without anything, is faulty and blocks', async () => {
  const project = Project.create();
  await work(project, 5);
  const [file] = project.files();
  const text = readFileSync(file, 'utf8');
  const seals = [...text.matchAll(/^\{"@seal".*\n/gm)];
  for (const size of [seals.at(-2).index + seals.at(-2)[0].length, 0]) {
    truncateSync(file, size);
    assert.is(verifies(project, 1).fault.code, 'LOG-TRUNCATED');
    assert.is((await blocked(project)).cause, 'log-behind');
  }
});

test('a changed line blocks, and giving the log up keeps every byte of it', async () => {
  const project = Project.create(`${POLICY}log: { segment: 1KiB }`);
  await work(project, 4);
  const file = project.files()[1];
  const changed = readFileSync(file, 'utf8').replace('"support"', '"suppers"');
  writeFileSync(file, changed);
  assert.is((await blocked(project)).cause, 'integrity');
  assert.equal(recover(project, '--yes', '--accept-loss'), [0, true, 'integrity']);
  assert.equal(salvageOf(project), [changed]);
  await work(project);
  verifies(project, 3);
});

test('protected state from an earlier copy, and a latch that was deleted, each need a person', async () => {
  const project = Project.create();
  const restoreState = backUp(project.stateFolder);
  await work(project, 2);
  restoreState();
  assert.is((await blocked(project)).cause, 'log-ahead');
  assert.equal(recover(project, '--yes'), [0, true, 'log-ahead']);
  rmSync(join(project.stateFolder, 'latch'));
  assert.is((await blocked(project)).cause, 'integrity');
  assert.equal(recover(project, '--yes'), [0, true, 'integrity']);
  await work(project);
  verifies(project);
});

test('lost state needs the root key, and voids approvals', async () => {
  const project = Project.create();
  const gate = await project.open();
  await gate.approve((await pay(gate, 2000)).requestId, project.signer('approver'));
  await gate.close();
  const receipts = project.receipts().length;
  appendFileSync(project.files()[0], '{"half a line');
  rmSync(join(project.stateFolder, 'state'));
  const [root, elsewhere] = [project.keyFile('root'), project.path('root.pem')];
  renameSync(root, elsewhere);
  assert.equal(recover(project, '--yes', '--accept-loss'), [2, 'KEY-MISSING', undefined]);
  assert.equal(recover(project, '--yes', '--accept-loss', '--key', elsewhere), [0, true, 'state-missing']);
  const next = await project.open();
  assert.equal([(await pay(next, 2000)).status, (await pay(next)).status], ['pending', 'completed']);
  await next.close();
  const [gap] = verifies(project, 3).gaps;
  assert.equal([gap.acknowledged, gap.found], [receipts, receipts]);
});

test('a crash with both service keys lost is no dead end', async () => {
  const project = Project.create();
  crash(project, 'after-append');
  for (const name of ['receipt', 'recovery']) rmSync(project.keyFile(name));
  assert.is((await rejection(project.open())).code, 'KEY-MISSING');
  assert.equal(recover(project, '--yes'), [0, true, 'crash']);
  await work(project);
  verifies(project);
});

test('a crash after everything has expired is no dead end', async () => {
  const project = Project.create(POLICY.replace('90d', '900d'));
  crash(project, 'after-append');
  const later = 400 * 24 * HOUR_MS;
  assert.match((await blocked(project, clockAt(later))).advice, /expired/);
  project.write('later.cjs', `const { now } = Date; Date.now = () => now() + ${later};`);
  project.env = { NODE_OPTIONS: `--require ${JSON.stringify(project.path('later.cjs'))}` };
  assert.equal(recover(project, '--yes'), [0, true, 'crash']);
  await work(project, 1, clockAt(later));
  verifies(project);
});

test('a clock that steps back costs one call, and one that stepped forward needs recover --clock', async () => {
  const project = Project.create();
  let offset = 0;
  const gate = await project.open({ clock: { now: () => Date.now() + offset } });
  const reasonAt = async (time) => {
    offset = time;
    return (await pay(gate)).reason;
  };
  assert.equal(
    [await reasonAt(0), await reasonAt(-HOUR_MS), await reasonAt(0)],
    ['PDP-ALLOWED', 'PDP-CLOCK-BEHIND', 'PDP-ALLOWED'],
  );
  await gate.approve((await pay(gate, 2000)).requestId, project.signer('approver'));
  assert.equal([await reasonAt(HOUR_MS / 2), await reasonAt(0)], ['PDP-ALLOWED', 'PDP-CLOCK-BEHIND']);
  assert.match(project.cli('recover').stdout, '--clock');
  assert.equal(recover(project, '--clock', '--yes'), [0, true, 'clock']);
  assert.equal([await reasonAt(0), (await pay(gate, 2000)).status], ['PDP-ALLOWED', 'pending']);
  await gate.close();
  assert.equal(causesOf(project), ['clock']);
  verifies(project);
});

test.run();
