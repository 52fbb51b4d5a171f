// Runs the examples of docs/testing.md and docs/replay.md in a new project.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks, Reader } from './support/manual.js';

const project = new Reader();

test.before(async () => {
  project.must('init', '--dev');
  const gate = await project.open({ handlers: { 'crm.read': () => {} } });
  await gate.call('crm.read', {}, { agent: 'support-bot' });
  await gate.close();
});

test('the examples of testing a policy do what the page shows', () => {
  project.write('policy.test.yaml', blocks('testing', 'yaml')[0]);
  for (const session of blocks('testing', 'console')) {
    const [command, ...output] = session.split('\n');
    assert.is(project.shell(command.slice('$ '.length)).stdout, output.join('\n'));
  }
  for (const code of blocks('testing', 'js')) project.runModule(code);
});

test('the examples of replay and pruning run', () => {
  for (const code of blocks('replay', 'js')) project.runModule(code);
  for (const script of blocks('replay', 'sh')) project.runScript(script);
});

test.run();
