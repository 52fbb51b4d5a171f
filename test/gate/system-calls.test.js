import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hasProgram, needing } from '../support/needs.js';
import { LIBRARY, Project } from '../support/project.js';

const withStrace = needing(test, 'strace', hasProgram('strace'));

const PROGRAM = `
  import { appendFileSync } from 'node:fs';
  import { openGate } from ${JSON.stringify(LIBRARY)};
  const gate = await openGate({ handlers: { pay: () => appendFileSync('effect.txt', 'paid') } });
  for (let n = 0; n < 2; n++) await gate.call('pay', { amount: 1, to: 'a' }, { agent: 'bot' });
  await gate.close();`;

/** Each call where it returned, with its thread. A call that another thread interrupted is printed in two parts. */
function finishedCalls(trace) {
  const started = new Map();
  return trace.split('\n').flatMap((line) => {
    const [, thread, rest = ''] = /^(\d+)\s+(.*)/.exec(line) ?? [];
    if (rest.endsWith('<unfinished ...>')) started.set(thread, rest);
    const [, name, path] = /^(\w+)\(\d+<([^>]*)>/.exec(rest.startsWith('<...') ? started.get(thread) : rest) ?? [];
    return name && / = \d+$/.test(rest) ? [{ thread, name, path }] : [];
  });
}

withStrace('the log, its folder and protected state are flushed, off the main thread, before a handler writes', () => {
  const project = Project.create();
  const trace = ['-f', '-y', '-qq', '-e', 'trace=write,pwrite64,fsync,fdatasync', '-o', project.path('trace')];
  execFileSync('strace', [...trace, process.execPath, '--input-type=module', '-e', PROGRAM], { cwd: project.dir });
  const labels = new Map([
    [project.files('cases')[0], 'case'],
    [project.files()[0], 'log'],
    [project.path('.forewrit/log'), 'folder'],
    [`${project.stateFolder}/state`, 'state'],
    [project.path('effect.txt'), 'effect'],
  ]);
  const calls = finishedCalls(readFileSync(project.path('trace'), 'utf8')).filter(({ path }) => labels.has(path));
  const steps = calls.map(({ name, path }) => `${name.endsWith('sync') ? 'flush' : 'write'} ${labels.get(path)}`);
  const commit = ['write case', 'write log', 'flush log', 'flush folder', 'write state', 'flush state', 'write effect'];
  const ordered = steps.filter((step) => step !== 'flush case');
  const effects = [...ordered.keys()].filter((index) => ordered[index] === 'write effect');
  assert.equal(
    effects.map((index) => ordered.slice(index - 6, index + 1)),
    [commit, commit],
  );
  assert.ok(steps.lastIndexOf('flush case') > steps.lastIndexOf('write case'));
  const mainThread = calls[steps.indexOf('write effect')].thread;
  assert.equal(
    calls.filter(({ name, thread }) => name.endsWith('sync') && thread === mainThread),
    [],
  );
});

test.run();
