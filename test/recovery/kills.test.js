// Real processes and real `kill -9`. For a long run: FOREWRIT_KILLS=200 node test/recovery/kills.test.js
import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { POLICY, Project } from '../support/project.js';
import { seeded } from '../support/random.js';
import { causesOf, crash, exitsOf, heals, salvageOf, VICTIM, verifies, work } from './support.js';

const KILLS = Number(process.env.FOREWRIT_KILLS ?? 4);

const linesOf = (file) => readFileSync(file, 'utf8').split('\n').slice(0, -1);

function requireReceiptForEachEffect(project) {
  const allows = project
    .files()
    .flatMap(linesOf)
    .filter((line) => line.includes('"event":"allow"'));
  const ids = new Set(allows.map((line) => hash('sha256', `\0${line}`)));
  const effects = linesOf(project.path('effects'));
  assert.equal(
    effects.filter((id) => !ids.has(id)),
    [],
  );
  assert.is(new Set(effects).size, effects.length);
  return effects;
}

test(`${KILLS} kills under load leave no effect without a receipt, and the next start or a sibling heals`, async () => {
  const project = Project.create(`${POLICY}log: { segment: 64KiB }`);
  const random = seeded(9);
  for (let round = 0; round < KILLS; round++) {
    const sibling = round % 2 === 1 && (await project.open());
    const victim = spawn(process.execPath, [VICTIM, project.dir, 'anywhere'], { stdio: ['ignore', 'pipe', 'inherit'] });
    const ended = once(victim, 'exit');
    await Promise.race([once(victim.stdout, 'data'), ended]);
    await sleep(random.below(30));
    victim.kill('SIGKILL');
    assert.equal(await ended, [null, 'SIGKILL']);
    if (sibling) await heals(sibling).finally(() => sibling.close());
  }
  const effects = requireReceiptForEachEffect(project);
  assert.ok(effects.length >= KILLS);
  verifies(project);
  if (process.env.FOREWRIT_KILLS)
    console.log(
      `${effects.length} effects, ${exitsOf(project).length} recoveries, ${salvageOf(project).length} side files`,
    );
});

for (const [where, segment] of [
  ['in a segment', '16MiB'],
  ['right after a roll', '1KiB'],
]) {
  test(`a kill after an append, and then one half way through a line, ${where}, leave one gapless chain`, async () => {
    const project = Project.create(`${POLICY}log: { segment: ${segment} }`);
    crash(project, 'after-append', 4);
    await work(project, 2);
    const sibling = await project.open();
    crash(project, 'mid-append', 2);
    const before = project
      .files()
      .map((file) => readFileSync(file, 'utf8'))
      .join('');
    await heals(sibling).finally(() => sibling.close());

    const [torn, ...others] = salvageOf(project);
    assert.ok(before.endsWith(torn) && !torn.endsWith('\n') && others.length === 0);
    assert.is(torn.startsWith('{"@format"'), segment === '1KiB');
    assert.ok(project.files('salvage')[0].endsWith(exitsOf(project)[1].detail.salvaged[0]));
    assert.equal(causesOf(project), ['crash', 'crash']);
    assert.ok(project.receipts().every(({ seq }, index) => seq === index));
    assert.is(requireReceiptForEachEffect(project).length, 4);
    verifies(project);
  });
}

test('a kill inside a handler leaves its allow, with the outcome unknown', async () => {
  const project = Project.create();
  crash(project, 'in-handler');
  await work(project);
  const [effect] = requireReceiptForEachEffect(project);
  assert.match(project.must('log', '--unresolved', '--json').stdout, effect);
  assert.equal(causesOf(project), []);
});

test.run();
