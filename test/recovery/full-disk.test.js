import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hasProgram, needing } from '../support/needs.js';
import { eventually, POLICY, Project } from '../support/project.js';
import { causesOf, heals, pay, verifies, work } from './support.js';

async function fillsAndHeals(project, fill, free) {
  const gate = await project.open();
  try {
    fill();
    await eventually(async () => (await pay(gate)).status === 'denied' && gate.health().mode === 'recovery-only');
    const ran = gate.ran.length;
    assert.is((await pay(gate)).status, 'denied');
    assert.is(gate.ran.length, ran);
  } finally {
    free();
    await heals(gate).finally(() => gate.close());
  }
  assert.ok(causesOf(project).length > 0);
  verifies(project);
}

function onSmallDisk(name, body) {
  const project = new Project();
  const mount = () => spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=256k', 'tmpfs', project.dir]).status === 0;
  const unmount = () => execFileSync('umount', ['--lazy', project.dir]);
  if (!mount()) {
    console.log(`skipped: ${name} (needs the right to mount a tmpfs)`);
    return test.skip(name, body);
  }
  unmount();
  test(name, () => {
    assert.ok(mount());
    return body(project).finally(unmount);
  });
}

onSmallDisk('a gate whose full disk is freed heals by itself', async (project) => {
  project.write('forewrit.yaml', POLICY);
  project.must('init', '--dev');
  const filler = project.path('filler');
  const fill = () => assert.throws(() => writeFileSync(filler, new Uint8Array(1 << 20)), /ENOSPC/);
  await fillsAndHeals(project, fill, () => rmSync(filler));
});

needing(
  test,
  'prlimit',
  hasProgram('prlimit'),
)('a gate whose file size limit is lifted heals by itself', async () => {
  const project = Project.create();
  await work(project, 10);
  const limit = (bytes) => execFileSync('prlimit', [`--pid=${process.pid}`, `--fsize=${bytes}:`]);
  await fillsAndHeals(
    project,
    () => limit(statSync(project.files()[0]).size + 100),
    () => limit('unlimited'),
  );
  assert.is(project.files('salvage').length > 0, true);
});

test.run();
