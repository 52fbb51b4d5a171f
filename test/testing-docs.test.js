// Runs the examples of docs/testing.md and docs/replay.md in a new project.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, Project } from './support/project.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const project = new Project();

function blocks(page, language) {
  const text = readFileSync(`${root}/docs/${page}.md`, 'utf8');
  const found = [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code);
  assert.ok(found.length > 0);
  return found;
}

const run = (program, ...args) => spawnSync(program, args, { cwd: project.dir, encoding: 'utf8' });

const shell = (script) =>
  run('sh', '-ec', `forewrit() { "$0" "$CLI" "$@"; }; CLI=$1\n${script}`, process.execPath, CLI);

function runModule(code) {
  project.write('example.mjs', code);
  const { status, stderr } = run(process.execPath, 'example.mjs');
  assert.is(status, 0, stderr);
}

test.before(async () => {
  project.must('init', '--dev');
  mkdirSync(project.path('node_modules'));
  symlinkSync(root, project.path('node_modules/forewrit'));
  const gate = await project.open({ handlers: { 'crm.read': () => {} } });
  await gate.call('crm.read', {}, { agent: 'support-bot' });
  await gate.close();
});

test('the examples of testing a policy do what the page shows', () => {
  project.write('policy.test.yaml', blocks('testing', 'yaml')[0]);
  for (const session of blocks('testing', 'console')) {
    const [command, ...output] = session.split('\n');
    assert.is(shell(command.slice('$ '.length)).stdout, output.join('\n'));
  }
  for (const code of blocks('testing', 'js')) runModule(code);
});

test('the examples of replay and pruning run', () => {
  for (const code of blocks('replay', 'js')) runModule(code);
  for (const script of blocks('replay', 'sh')) assert.is(shell(script).status, 0);
});

test.run();
