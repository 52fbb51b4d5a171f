import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { freshFolder, LIBRARY, Project } from '../support/project.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

test('a gate with no profile loads nothing of this stage', () => {
  const project = Project.create();
  project.write(
    'hooks.mjs',
    `export function load(url, context, next) {
    if (/node\\/(embedded|dispatch)\\//.test(url)) throw new Error(url);
    return next(url, context);
  }`,
  );
  project.write(
    'main.mjs',
    `import { register } from 'node:module';
    register('./hooks.mjs', import.meta.url);
    const gate = await (await import('${LIBRARY}')).openGate({ handlers: { pay() {} } });
    for (const amount of [1, 2000]) console.log((await gate.call('pay', { amount, to: 'a' }, { agent: 'bot' })).status);
    console.log((await gate.pending()).length, await gate.reconcile().catch(() => 'blocked'));
    await gate.close();`,
  );
  const { stdout, stderr } = spawnSync(process.execPath, ['main.mjs'], { cwd: project.dir, encoding: 'utf8' });
  assert.is(stdout, 'completed\npending\n1 blocked\n', stderr);
});

test('argument and result types are inferred from a provider', () => {
  const file = join(freshFolder(), 'use.mts');
  writeFileSync(
    file,
    `import { openGate, type ResourceState } from '${fileURLToPath(LIBRARY)}';
    declare const state: ResourceState;
    const withdraw = {
      plan: (_: { cents: number }) => ({ resource: 'a', before: state, after: state }),
      observe: () => state,
      execute: async ({ cents }: { cents: number }) => (cents > 0 ? { effectId: 'e', value: { left: 1 } } : null),
    };
    const gate = await openGate({ handlers: { withdraw, echo: (text: string) => text } });
    const result = await gate.call('withdraw', { cents: 1 }, { agent: 'bot' });
    if (result.status === 'completed') result.value.left.toFixed();
    // @ts-expect-error
    if (result.status === 'completed') result.value.right;
    // @ts-expect-error
    await gate.call('withdraw', { cents: '1' }, { agent: 'bot' });
    await gate.call('echo', 'text', { agent: 'bot' });`,
  );
  const options = [
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'esnext',
    '--types',
    'node',
  ];
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  const { status, stdout } = spawnSync(tsc, [...options, '--typeRoots', join(ROOT, 'node_modules/@types'), file], {
    cwd: join(file, '..'),
    encoding: 'utf8',
  });
  assert.equal([stdout, status], ['', 0]);
});

test.run();
