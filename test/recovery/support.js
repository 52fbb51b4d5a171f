import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import { BOT, eventually } from '../support/project.js';

export const VICTIM = fileURLToPath(new URL('victim.js', import.meta.url));

export const pay = (gate, amount = 5) => gate.call('pay', { amount, to: 'acct-7' }, BOT);

export const heals = (gate) => eventually(async () => (await pay(gate)).status === 'completed');

/** Opens a gate, makes calls that must all run, and closes it. */
export async function work(project, calls = 1, options = {}) {
  const gate = await project.open(options);
  for (let call = 0; call < calls; call++) assert.is((await pay(gate)).status, 'completed', gate.health().advice);
  await gate.close();
}

/** Opens a gate that must deny its call. Gives its health. */
export async function blocked(project, options = {}) {
  const gate = await project.open(options);
  const { status } = await pay(gate);
  const health = gate.health();
  await gate.close();
  assert.equal([status, gate.ran, health.ready], ['denied', [], false]);
  return health;
}

/** Runs a process that is killed at that point of its call number `calls`. victim.js lists the points. */
export function crash(project, point, calls = 1) {
  const { signal, stderr } = spawnSync(process.execPath, [VICTIM, project.dir, point, String(calls)], {
    encoding: 'utf8',
  });
  assert.is(signal, 'SIGKILL', stderr);
}

export const exitsOf = (project) => project.receipts().filter(({ event }) => event === 'recovery-exit');

export const causesOf = (project) => exitsOf(project).map(({ artifact }) => artifact.body.payload.cause);

export const salvageOf = (project) => project.files('salvage').map((file) => readFileSync(file, 'utf8'));

/** `exitCode` is 0 for a complete log, and 3 for one that is only intact. */
export function verifies(project, exitCode = 0) {
  const { status, stdout, json } = project.cli('verify', '--json');
  assert.is(status, exitCode, stdout);
  return json;
}
