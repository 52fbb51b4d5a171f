import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { prune } from '../dist/hosts/node/admin/prune.js';
import { openCoordinator } from '../dist/hosts/node/cli/with-deployment.js';
import { openDeployment } from '../dist/hosts/node/deployment.js';
import { verifyFiles } from '../dist/hosts/node/verifying/verify-files.js';
import { BOT, POLICY, Project } from './support/project.js';

const TINY = `${POLICY}log: { segment: 1KiB }\n`;

async function pay(gate, count, status = 'completed', amount = 1) {
  for (let call = 0; call < count; call++) assert.is((await gate.call('pay', { amount, to: 'a' }, BOT)).status, status);
}

async function used(calls, policy = TINY) {
  const project = Project.create(policy);
  const gate = await project.open();
  await pay(gate, calls);
  await gate.close();
  return project;
}

async function pruneHere(project, options, providers) {
  const deployment = await openDeployment({ dir: project.dir, providers });
  return prune(await openCoordinator(deployment), deployment.layout, options);
}

const verify = (project, ...folders) =>
  verifyFiles({ dir: project.dir, paths: folders.map((folder) => project.path('.forewrit', folder)) });

const refusal = (promise) =>
  promise.then(
    () => assert.unreachable('it pruned'),
    ({ code }) => code,
  );

const segmentsOf = (project, folder) => project.files(folder).filter((file) => file.endsWith('.jsonl'));

test('after pruning, calls and verify go on; a removal that was not recorded is a fault', async () => {
  const project = await used(13);
  const before = project.files();
  const planned = project.must('prune', '--keep', '2', '--dry-run', '--json').json;
  assert.equal([project.files(), existsSync(planned.archive)], [before, false]);
  assert.equal(project.must('prune', '--keep', '2', '--json').json, { ...planned, dryRun: false });
  assert.equal(
    segmentsOf(project, 'archive').map((file) => basename(file)),
    before.slice(0, -2).map((file) => basename(file)),
  );
  assert.equal(project.files().slice(0, 2), before.slice(-2));
  assert.equal([...new Set(project.files('archive/cases').map((file) => statSync(file).mode & 0o777))], [0o600]);

  const gate = await project.open();
  await pay(gate, 2);
  await gate.close();
  assert.is((await verify(project)).complete, true);
  const whole = await verify(project, 'archive', 'log');
  assert.equal([whole.intact, whole.stores[0].pruned, whole.receipts], [true, 0, whole.stores[0].size]);
  assert.is(project.must('replay', '--archive', planned.archive, '--json').json.same, 15);

  rmSync(project.files()[0]);
  assert.is((await verify(project)).fault.code, 'LOG-SEGMENT-MISSING');
  assert.is(await refusal(pruneHere(project, { keep: 1 })), 'LOG-FAULTY');
  const blocked = await project.open();
  await pay(blocked, 1, 'denied');
  await blocked.close();
});

test('it runs beside a busy gate and an idle one, and the fallback log stays accounted for', async () => {
  const project = Project.create(TINY);
  let isFull = false;
  const full = (log) => Object.assign(log, { append: () => Promise.reject(new Error('no space')) });
  const filling = (usual) => ({
    ...usual,
    log(stream, kind) {
      const [real, broken] = [usual.log(stream, kind), full(usual.log(stream, kind))];
      const append = real.append.bind(real);
      return Object.assign(real, {
        append: (...args) => (isFull && kind === 'primary' ? broken.append() : append(...args)),
      });
    },
  });
  const failing = await project.open({ providers: filling });
  isFull = true;
  await pay(failing, 5, 'denied', 9000);
  await failing.close();
  const [idle, busy] = [await project.open(), await project.open()];
  await pay(idle, 1);
  assert.ok((await pruneHere(project, { keep: 1 })).segments.some(({ name }) => name.includes('fallback')));

  await pay(busy, 4);
  let isPruning = true;
  const pruning = pruneHere(project, { keep: 1 }).finally(() => {
    isPruning = false;
  });
  while (isPruning) await pay(busy, 1);
  assert.ok((await pruning).segments.every(({ name }) => !name.includes('fallback')));
  await pay(idle, 1);
  await Promise.all([idle.close(), busy.close()]);
  assert.is((await verify(project)).complete, true);
  assert.is((await verify(project, 'archive', 'log', 'fallback')).intact, true);
});

test('stopped at any of its reads and writes, it loses nothing, and the next run finishes', async () => {
  const project = await used(4);
  const cases = project.lines('cases').length;
  let stops = 0;
  for (let isDone = false; !isDone; stops++) {
    // Reads of cases come between the copies. Each run gets one step further than the last, or finishes its work.
    let left = stops;
    const stopping = (port, ...methods) => {
      for (const method of methods) {
        const real = port[method].bind(port);
        port[method] = (...args) => (left-- <= 0 ? Promise.reject(new Error('stopped')) : real(...args));
      }
      return port;
    };
    const providers = (usual) => ({
      ...usual,
      cases: stopping(usual.cases, 'read', 'remove'),
      log: (stream, kind) => stopping(usual.log(stream, kind), 'append', 'cut'),
    });
    isDone = await pruneHere(project, { keep: 1 }, providers).then(
      () => true,
      ({ message }) => assert.is(message, 'stopped'),
    );
    assert.is((await verify(project)).complete, true, `stop ${stops}`);
    const kept = [...project.lines('cases'), ...project.lines('archive/cases')];
    assert.is(new Set(kept.map(({ seq }) => seq)).size, cases);
  }
  assert.ok(stops > 3);
  assert.is((await verify(project, 'archive', 'log')).stores[0].pruned, 0);
});

test('it overwrites nothing, and never takes a file for its own copy', async () => {
  const project = await used(4);
  const before = project.files();
  const copy = `.forewrit/archive/${basename(before[0])}`;
  project.write(copy, 'something else');
  assert.is(await refusal(pruneHere(project, { keep: 1 })), 'ARCHIVE-CONFLICT');
  assert.equal(readdirSync(project.path('.forewrit/archive')), [basename(copy)]);
  assert.is(readFileSync(project.path(copy), 'utf8'), 'something else');
  rmSync(project.path(copy));
  symlinkSync(before[0], project.path(copy));
  assert.is(await refusal(pruneHere(project, { keep: 1 })), 'ARCHIVE-CONFLICT');
  symlinkSync('.forewrit/log', project.path('link'));
  for (const archive of ['link', '.forewrit', 'forewrit.yaml'])
    assert.is(await refusal(pruneHere(project, { keep: 1, archive: project.path(archive) })), 'ARCHIVE-INVALID');
  assert.equal(project.files(), before);
  for (const args of [[], ['--keep', '0'], ['--before', 'march']]) assert.is(project.cli('prune', ...args).status, 2);
});

test('--before goes by the time of the receipts, and expired cases go from the archive too', async () => {
  const project = await used(5, `${TINY}cases: { retain: 1d }\n`);
  assert.is(project.must('prune', '--before', '1h').stdout, 'There is no segment to prune.\n');
  const age = (file, hours) => utimesSync(file, new Date(), new Date(Date.now() - hours * 3_600_000));
  const [expired, old] = project.files('cases');
  age(expired, 25);
  age(old, 23);
  assert.is(project.must('prune', '--before', '2999-01-01', '--json').json.expiredCaseFiles, 1);
  const [archived] = project.files('archive/cases');
  assert.equal([basename(archived), existsSync(expired)], [basename(old), false]);
  assert.ok(Date.now() - statSync(archived).mtimeMs > 22 * 3_600_000, 'archiving does not restart the retention time');

  const foreign = archived.replace(/[0-9a-f]{16}-primary/, `${'f'.repeat(16)}-primary`);
  writeFileSync(foreign, '');
  for (const file of [archived, foreign]) age(file, 25);
  await pruneHere(project, { keep: 99 });
  assert.equal([existsSync(archived), existsSync(foreign)], [false, true]);
});

test('an acknowledged loss is still reported after its receipt has been pruned, again and again', async () => {
  const project = await used(3);
  for (const file of project.files()) rmSync(file);
  project.must('recover', '--yes', '--accept-loss');
  const { gaps } = await verify(project);
  for (let round = 0; round < 2; round++) {
    const gate = await project.open();
    await pay(gate, 3);
    await gate.close();
    assert.ok((await pruneHere(project, { keep: 1 })).segments.length > 1);
    const verdict = await verify(project);
    assert.equal([verdict.intact, verdict.gaps, gaps.length], [true, gaps, 2]);
  }
});

test.run();
