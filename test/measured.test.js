import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { throwawayAuthority } from '../dist/hosts/node/admin/throwaway.js';
import { measure } from '../dist/hosts/node/measured/measure.js';
import { compilePolicy } from '../dist/hosts/node/policy/compile.js';
import { describeChanges } from '../dist/hosts/node/policy/describe-changes.js';
import { openTestGate } from '../dist/hosts/node/testing.js';
import { BOT, Project } from './support/project.js';
import { rejection } from './support/rejection.js';

const POLICY = `
operations:
  run: { capability: execute, handler: handlers/run.ts#run }
  count: { capability: read, handler: ./handlers/count.js }
  plain: { capability: read }
leases:
  all: { agents: bot, operations: [run, count, plain], expires: 1d }
  spare: { agents: other, operations: plain, expires: 1d }
`;

const compile = (text) => compilePolicy(text, { file: 'forewrit.yaml', now: Date.now() });
const greeting = (word) => `module.exports = (name) => require('node:path').join('${word}', name);`;

function withHandlers() {
  const project = new Project();
  project.write('forewrit.yaml', POLICY);
  project.write('node_modules/greet/index.js', greeting('hello'));
  project.write('handlers/count.js', 'let calls = 0;\r\nexport default () => ++calls;\r\n');
  project.write(
    'handlers/run.ts',
    `import { NoEffect } from 'forewrit';
     import greet from 'greet';
     export async function run({ name }: { name?: string }) {
       if (!name) throw new NoEffect('nobody to greet');
       return greet(name) + (await import('node:os')).EOL;
     }`,
  );
  return project;
}

test('the gate runs the signed bytes, whatever the files or its embedder say, and the receipt shows it', async () => {
  const project = withHandlers();
  assert.match(project.must('init', '--dev').stdout, /\+ code of the handlers: [\d,]+ bytes, SHA-256 [0-9a-f]{64}/);
  project.write('node_modules/greet/index.js', greeting('goodbye'));
  const gate = await project.open({ handlers: { run: () => 'other code', plain: () => 1 } });
  assert.is((await gate.call('run', { name: 'you' }, BOT)).value, 'hello/you\n');
  assert.is((await gate.call('run', {}, BOT)).status, 'failed');
  await gate.call('plain', {}, BOT);
  const allows = project.receipts().filter(({ event }) => event === 'allow');
  assert.equal(
    allows.map(({ code }) => code),
    ['measured', 'measured', undefined],
  );

  assert.match(project.must('publish').stdout, '~ code of the handlers');
  assert.is((await gate.call('run', { name: 'you' }, BOT)).value, 'goodbye/you\n');
  assert.is((await gate.call('count', {}, BOT)).value, 1);
  assert.not.match(project.must('publish').stdout, 'code of the handlers');
  assert.is((await gate.call('count', {}, BOT)).value, 2, 'the same code keeps its state');

  project.write('handlers/count.js', 'throw new Error("no database"); export default () => 0;');
  project.must('publish');
  const broken = await gate.call('count', {}, BOT);
  assert.is(broken.reason, 'PEP-HANDLER-MISSING');
  assert.match(broken.cause.message, 'no database');
  await gate.close();
  project.must('replay');
});

test('the code travels with a release, and survives a change of keys', async () => {
  const project = withHandlers();
  project.must('init', '--dev');
  project.write('node_modules/greet/index.js', greeting('signed'));
  project.must('publish', '--out', 'release.json');
  for (const folder of ['handlers', 'node_modules']) rmSync(project.path(folder), { recursive: true });
  assert.match(project.must('activate', 'release.json').stdout, '~ code of the handlers');
  project.must('rotate', 'admin');
  project.must('revoke', 'lease', 'spare');
  const gate = await project.open({ handlers: {} });
  assert.is((await gate.call('run', { name: 'code' }, BOT)).value, 'signed/code\n');
  await gate.close();
});

test('code that cannot be measured is refused with its place', async () => {
  const project = new Project();
  const draft = compile('operations: { run: { capability: execute, handler: run.js } }');
  project.write('addon.node', '');
  for (const [source, expected] of [
    ['export default ({ file }) => import(file);', /run\.js:1:\d+: .*"import"/],
    ['export default ({ file }) => require(file);', /run\.js:1:\d+: .*"require"/],
    ['export default ({ code }) => eval(code);', /run\.js:1:\d+: .*eval/],
    ['export { createRequire as default } from "node:module";', /node:module loads code/],
    ['export default require("./addon.node");', /native addon/],
    ['export default () => import.meta.url;', /import\.meta/],
    ['export { default } from "absent";', /Could not resolve "absent"/],
    ['export const other = 1;', /a handler in forewrit\.yaml: No matching export in "run\.js"/],
    [`export default () => "${'x'.repeat(4 << 20)}";`, /the limit is 4 MiB/],
  ]) {
    project.write('run.js', source);
    const error = await rejection(measure(draft, project.dir));
    assert.is(error.code, 'HANDLER-UNMEASURABLE', source.slice(0, 60));
    assert.match(error.message, expected);
  }
});

test('a package that was absent at publishing stays absent', async () => {
  const project = new Project();
  project.write('forewrit.yaml', POLICY.replace(/handler: .*? }/g, 'handler: run.cjs }'));
  project.write('run.cjs', 'module.exports = () => { try { require("yaml"); } catch (error) { return error.code; } };');
  const gate = await openTestGate({ dir: project.dir });
  assert.is((await gate.call('run', {}, BOT)).value, 'MODULE_NOT_FOUND');
  await gate.close();
});

test('an execute operation needs measured code, in the policy file and in the core', async () => {
  assert.throws(
    () => compile('operations: { run: { capability: execute } }'),
    /executes, but its code is not measured/,
  );
  const draft = compile(POLICY);
  await throwawayAuthority(draft, Date.now());
  delete draft.manifest.operations.run.handler;
  assert.match((await rejection(throwawayAuthority(draft, Date.now()))).message, 'needs a handler');
});

test('a test gate runs the modules, or the handlers that stand in for them', async () => {
  const project = withHandlers();
  rmSync(project.path('handlers/run.ts'));
  const gate = await openTestGate({ dir: project.dir, handlers: { run: () => 'stand-in' } });
  assert.is((await gate.call('run', {}, BOT)).value, 'stand-in');
  assert.is((await gate.call('count', {}, BOT)).value, 1);
  await gate.close();
});

const pinned = (tools, operation = '{ capability: execute }') =>
  compile(`operations: { sh.run: ${operation} }\nmcp: { sh: { tools: ${JSON.stringify(tools)} } }`);

test('a changed pin is described member by member, with nothing hidden', () => {
  const before = pinned({ 'sh.run': '{"name":"run","description":"Runs","inputSchema":{}}' });
  const after = pinned({ 'sh.run': '{"name":"run","description":"Runs\u202e","inputSchema":{"a b":1}}' });
  assert.equal(describeChanges(before, after), [
    '~ operation sh.run: tool.description was "Runs" and is now "Runs\\u{202e}"; tool.inputSchema."a b" was absent and is now 1',
  ]);
});

test('mistakes in pins and handlers are named', () => {
  const run = '{"name":"run"}';
  assert.throws(() => pinned({ 'sh.run': '{' }), /is not a tool's definition/);
  assert.throws(() => pinned({ 'sh.run': run, 'sh.again': run }), /pinned twice/);
  assert.throws(() => pinned({ 'other.run': run }), /does not start with "sh\."/);
  assert.throws(
    () => pinned({ 'sh.run': run }, '{ capability: read, handler: a.js }'),
    /has a handler and is a pinned/,
  );
  assert.throws(() => pinned({}, '{ capability: read, handler: a.js#b-c }'), /FILE#EXPORT/);
  assert.throws(() => pinned({ 'sh.run': run }, '{ capability: read, handlr: a.js }'), /Did you mean handler/);
  assert.throws(() => compile('operations: {}\nmcp: { sh: { tool: {} } }'), /Did you mean tools/);
});

test.run();
