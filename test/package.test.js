// The package as users get it: installed into an empty folder outside the checkout, where the README's quick start runs.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { needing } from './support/needs.js';
import { freshFolder } from './support/project.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const README = readFileSync(join(ROOT, 'README.md'), 'utf8');
const { exports: entries, devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

// What `npm test` tells its own children would point a user's npm back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);
const shell = (cwd, command) => spawnSync('sh', ['-c', command], { cwd, env, encoding: 'utf8' });
const npm = (cwd, ...args) =>
  execFileSync('npm', [...args, '--silent', '--prefer-offline'], { cwd, env, encoding: 'utf8' }).trim();
const blockOf = (language) => new RegExp(`## Quick start[^]*?\`\`\`${language}\\n([^]*?)\`\`\``).exec(README)[1];

function installed(...what) {
  const dir = freshFolder();
  writeFileSync(join(dir, 'package.json'), '{ "type": "module" }');
  npm(dir, 'install', ...what);
  return dir;
}

function runQuickStart(dir) {
  writeFileSync(join(dir, 'refund.mjs'), blockOf('js'));
  const steps = blockOf('console').split(/^\$ /m).slice(1);
  assert.ok(steps.length >= 3);
  for (const [command, ...shown] of steps.map((step) => step.trim().split('\n'))) {
    const { status, stdout, stderr } = shell(dir, command);
    assert.is(status, 0, `${command}\n${stderr}`);
    for (const line of shown) assert.match(stdout, line);
  }
}

test.before((context) => {
  const folder = freshFolder();
  context.tarball = join(folder, npm(ROOT, 'pack', '--ignore-scripts', '--pack-destination', folder));
});

test('the tarball runs the quick start, and every entry is in it', ({ tarball }) => {
  const dir = installed(tarball);
  const cache = join(dir, 'node_modules/forewrit/dist/compile-cache');
  assert.not.ok(existsSync(cache), 'compiled code was packed');
  runQuickStart(dir);
  assert.is(statSync(cache).mode & 0o777, 0o700);
  const targets = (entry) => (typeof entry === 'string' ? [entry] : Object.values(entry).flatMap(targets));
  for (const target of targets(entries)) assert.ok(existsSync(join(dir, 'node_modules/forewrit', target)), target);
});

test('so it does with --ignore-scripts; without the addon, verifying works and the message says how to build it', ({
  tarball,
}) => {
  const dir = installed(tarball, '--ignore-scripts');
  runQuickStart(dir);
  rmSync(join(dir, 'node_modules/forewrit/dist/addon'), { recursive: true });
  for (const command of ['verify', 'log', 'check']) assert.is(shell(dir, `npx forewrit ${command}`).status, 0, command);
  const [, advice] = /`(npm rebuild[^`]*)`/.exec(shell(dir, 'node refund.mjs').stderr.split('ForewritError: ').at(-1));
  assert.is(shell(dir, advice).status, 0);
  assert.match(shell(dir, 'node refund.mjs').stdout, 'completed');
});

needing(
  test,
  'a git checkout',
  existsSync(join(ROOT, '.git')),
)('a git URL runs the quick start', () => {
  runQuickStart(installed(`git+file://${ROOT}`));
});

const CONSUMER = `
import { type CallResult, forHuman, NoEffect, openGate, wrap } from 'forewrit';
import { openTestGate } from 'forewrit/testing';
import { canonicalize, verifyLog } from 'forewrit/verify';

const handlers = {
  refund: async ({ amount }: { amount: number }) => ({ refunded: amount }),
  fail: () => { throw new NoEffect('no'); },
};
const gate = await openGate({ handlers });
const result = await gate.call('refund', { amount: 1 }, { agent: 'bot', inputs: [wrap('text')] });
if (result.status === 'completed') result.value.refunded satisfies number;
if (result.status === 'pending') result.requestId satisfies string;
forHuman(result satisfies CallResult).evidence satisfies string;
// @ts-expect-error: there is a value only once the status is known
result.value;
// @ts-expect-error: the arguments are the handler's
await gate.call('refund', { amount: '1' }, { agent: 'bot' });
// @ts-expect-error: so are the names
await gate.call('refnud', { amount: 1 }, { agent: 'bot' });
// @ts-expect-error: a call has an agent
await gate.call('refund', { amount: 1 }, {});
(await openTestGate({ handlers })).check('refund', {}, { agent: 'bot' }).verdict satisfies string;
(await verifyLog({ trust: '', files: {} })).intact satisfies boolean;
(await canonicalize(new Uint8Array())) satisfies Uint8Array;
`;

test('a strict TypeScript consumer compiles, with types inferred from its handlers', ({ tarball }) => {
  const dir = installed(tarball, `@types/node@${devDependencies['@types/node']}`, '--ignore-scripts');
  const strictness = { strict: true, exactOptionalPropertyTypes: true, skipLibCheck: false, noEmit: true };
  const compilerOptions = { ...strictness, module: 'nodenext', target: 'es2022', lib: ['es2022'], types: ['node'] };
  writeFileSync(join(dir, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  writeFileSync(join(dir, 'consumer.ts'), CONSUMER);
  const { status, stdout } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), { cwd: dir, encoding: 'utf8' });
  assert.equal([status, stdout], [0, '']);
});

test.run();
