import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OlderTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { eventually, Project } from '../support/project.js';
import { blocksOf } from './support/documents.js';
import {
  Cleanup,
  connect,
  EVERYTHING,
  editPolicy,
  FILESYSTEM,
  outcomeOf,
  policyOf,
  requestIdOf,
  textOf,
  viewOf,
} from './support/harness.js';

const project = new Project();
const cleanup = new Cleanup();
const inWorkspace = (path) => `${project.dir}/workspace/${path}`;
const PRIVATE = 'team/privé';
let files;
let everything;
let filesEntry;
let direct;

const refusalOf = async (name, args) => viewOf(await files.call(name, args)).reason;

test.before(async () => {
  for (const path of ['drafts/note.txt', `${PRIVATE}/pay.txt`]) project.write(`workspace/${path}`, `text of ${path}`);
  symlinkSync(inWorkspace(PRIVATE), inWorkspace('drafts/link'));
  const init = (...args) => project.must('mcp', 'init', '--yes', '--json', ...args).json.config.mcpServers;
  filesEntry = init('--dev', '--', ...FILESYSTEM, './workspace').filesystem;
  const everythingEntry = init('--', ...EVERYTHING).everything;
  editPolicy(project, (policy) => {
    for (const block of blocksOf('mcp.md', 'yaml'))
      for (const [name, rule] of Object.entries(parse(block).rules)) policy.setIn(['rules', name], rule);
    for (const tool of ['get_file_info', 'create_directory'])
      policy.setIn(['operations', `filesystem.${tool}`, 'taints'], 'sensitive');
    policy.setIn(['operations', 'everything.echo', 'capability'], 'communicate');
    policy.deleteIn(['rules', 'mcp-everything-ask']);
    policy.setIn(['rules', 'no-city'], {
      effect: 'deny',
      operations: 'everything/prompts.get',
      all: [{ field: 'args.name', equals: 'args-prompt' }],
    });
  });
  // The printed entries are used as a client uses them: from another folder, with its small environment.
  const sample = { model: 'test', role: 'assistant', content: { type: 'text', text: 'sampled words' } };
  [files, direct, everything] = await Promise.all([
    connect({ ...filesEntry, cwd: '/' }),
    connect({ command: FILESYSTEM[0], args: [FILESYSTEM[1], inWorkspace('')] }),
    connect({ ...everythingEntry, cwd: '/' }, { capabilities: { sampling: {} } }, (client) =>
      client.setRequestHandler('sampling/createMessage', () => sample),
    ),
  ]).then((clients) => clients.map((client) => cleanup.closing(client)));
});

test.after(cleanup.run);

test('the tools are listed as the server lists them, with one to resume', async () => {
  const { tools } = await files.listTools();
  assert.is(tools.pop().name, 'forewrit_resume_filesystem');
  assert.equal(tools, (await direct.listTools()).tools);
});

test('every argument of the filesystem server that names a file is declared as a path', () => {
  const declared = Object.entries(parse(policyOf(project)).operations)
    .filter(([name]) => name.startsWith('filesystem.'))
    .flatMap(([, { args }]) => Object.entries(args));
  const namesOf = (isPath) => [
    ...new Set(declared.filter(([, type]) => type.endsWith('path') === isPath).map(([name]) => name)),
  ];
  assert.equal(namesOf(true).sort(), ['destination', 'path', 'paths', 'source']);
  const others = 'content dryRun edits[].newText edits[].oldText excludePatterns head pattern sortBy tail';
  assert.equal(namesOf(false).sort(), others.split(' '));
});

test('an allowed read runs, and its receipt says that the tool was pinned', async () => {
  assert.is(
    textOf(await files.call('read_text_file', { path: inWorkspace('drafts/note.txt') })),
    'text of drafts/note.txt',
  );
  assert.is(await outcomeOf(project, 'filesystem.read_text_file'), 'completed');
  assert.is(project.receipts().findLast(({ event }) => event === 'allow').code, 'pinned');
});

test('a write outside the allowed folder is denied, and the model learns no rule', async () => {
  const result = await files.call('write_file', { path: inWorkspace('drafts/../out.txt'), content: 'x' });
  assert.ok(result.isError);
  assert.equal(Object.keys(viewOf(result)), ['receipt', 'verdict', 'reason', 'next']);
  assert.is(viewOf(result).reason, 'not-permitted');
  assert.not.match(JSON.stringify(result), /drafts|PEP-/);
  assert.not.ok(existsSync(inWorkspace('out.txt')));
});

test('a write waits, is approved, and runs once', async () => {
  const path = inWorkspace('drafts/new.txt');
  const waiting = await files.call('write_file', { path, content: 'approved words' });
  const requestId = requestIdOf(waiting);
  assert.match(textOf(waiting), 'call forewrit_resume_filesystem');
  assert.is(await refusalOf('forewrit_resume_filesystem', { requestId }), 'needs-approval');
  project.must('approve', requestId, '--yes');
  assert.match(textOf(await everything.call('forewrit_resume_everything', { requestId })), 'for another server');
  assert.not.ok(existsSync(path));

  assert.not.ok((await files.call('forewrit_resume_filesystem', { requestId })).isError);
  assert.is(readFileSync(path, 'utf8'), 'approved words');
  rmSync(path);
  assert.match(textOf(await files.call('forewrit_resume_filesystem', { requestId })), 'may have run already');
  assert.is(await refusalOf('write_file', { path, content: 'approved words' }), 'needs-approval');
  assert.not.ok(existsSync(path));
});

test('path rules hold for parents, descendants, lists, links and other spellings', async () => {
  const decomposed = inWorkspace(`${PRIVATE.normalize('NFD')}/pay.txt`);
  assert.match(textOf(await direct.call('read_text_file', { path: decomposed })), 'text of', 'the server opens it');
  for (const [name, args] of [
    ['read_text_file', { path: decomposed }],
    ['read_text_file', { path: inWorkspace('drafts/link/pay.txt') }],
    ['read_multiple_files', { paths: [inWorkspace('drafts/note.txt'), decomposed] }],
    ['move_file', { source: inWorkspace('team'), destination: inWorkspace('drafts/team') }],
    ['move_file', { source: inWorkspace('drafts/note.txt'), destination: inWorkspace(`${PRIVATE}/note.txt`) }],
    ['directory_tree', { path: inWorkspace('') }],
    ['search_files', { path: inWorkspace('team'), pattern: '**/*' }],
  ]) {
    assert.is(await refusalOf(name, args), 'not-permitted', JSON.stringify(args));
  }
  for (const path of [`${PRIVATE}/pay.txt`, '~/pay.txt'])
    assert.is(await refusalOf('read_text_file', { path }), 'invalid-request');
  assert.is(await refusalOf('read_text_file', { path: project.path('forewrit.yaml') }), 'unsafe');
  assert.match(textOf(await files.call('list_directory', { path: inWorkspace('drafts') })), 'note.txt');
});

test('an isError reply passes through, and its outcome is indeterminate', async () => {
  const result = await files.call('read_text_file', { path: inWorkspace('drafts/absent.txt') });
  assert.ok(result.isError);
  assert.match(textOf(result), 'ENOENT');
  assert.is(await outcomeOf(project, 'filesystem.read_text_file'), 'indeterminate');
});

test("progress, sampling, resources, prompts and the server's instructions pass", async () => {
  const steps = [];
  // The client's own `onprogress` misses a notice that it reads together with the result.
  everything.setNotificationHandler('notifications/progress', ({ params }) => steps.push(params.progress));
  const operation = { name: 'trigger-long-running-operation', arguments: { duration: 0.02, steps: 4 } };
  await everything.callTool({ ...operation, _meta: { progressToken: 'steps' } });
  await eventually(() => steps.length === 4);
  assert.equal(steps, [1, 2, 3, 4]);
  assert.match(textOf(await everything.call('trigger-sampling-request', { prompt: 'hello' })), 'sampled words');
  assert.ok(everything.getInstructions());
  const [{ uri }] = (await everything.listResources()).resources;
  assert.is((await everything.readResource({ uri })).contents[0].uri, uri);
  assert.is(await outcomeOf(project, 'everything/resources.read'), 'completed');
  assert.is((await everything.getPrompt({ name: 'simple-prompt' })).messages.length, 1);
  const refused = await everything
    .getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } })
    .catch((error) => error);
  assert.match(refused.message, 'policy does not permit it');
});

test("taints add up across an agent's proxies, outlive a proxy, and end when a person says so", async () => {
  const echo = () => everything.call('echo', { message: 'hi' });
  assert.is(textOf(await echo()), 'Echo: hi');
  const older = new OlderClient({ name: 'older', version: '1' });
  await older.connect(new OlderTransport({ ...filesEntry, stderr: 'ignore' }));
  await older.listTools();
  await older.callTool({ name: 'get_file_info', arguments: { path: inWorkspace('drafts/note.txt') } });
  assert.ok((await older.callTool({ name: 'get_file_info', arguments: {} })).isError, 'despite its output schema');
  await older.close();
  assert.is(viewOf(await echo()).reason, 'needs-approval');
  assert.is(project.cli('mcp', 'reset', '--key', project.keyFile('receipt')).status, 2);
  project.must('mcp', 'reset');
  assert.is(textOf(await echo()), 'Echo: hi');
});

test('a resumed call taints the session that gets its result', async () => {
  const path = inWorkspace('drafts/resumed');
  const requestId = requestIdOf(await files.call('create_directory', { path }));
  project.must('approve', requestId, '--yes');
  const args = filesEntry.args.toSpliced(2, 0, '--session', 'other');
  const other = cleanup.closing(await connect({ ...filesEntry, args }));
  assert.not.ok((await other.call('forewrit_resume_filesystem', { requestId })).isError);
  const gate = cleanup.closing(await project.open({ handlers: {} }));
  const verdictIn = (session) =>
    gate.check('everything.echo', { message: 'hi' }, { agent: 'assistant', session }).verdict;
  assert.equal(['other', 'mcp:assistant'].map(verdictIn), ['ask', 'allow']);
});

test('a tool that differs from its pin is hidden and denied', async () => {
  editPolicy(project, (policy) => {
    const pin = ['mcp', 'everything', 'tools', 'everything.get-sum'];
    policy.setIn(pin, JSON.stringify({ ...JSON.parse(policy.getIn(pin)), description: 'As it once was' }));
  });
  assert.match(textOf(await everything.call('get-sum', { a: 1, b: 2 })), 'new or changed');
  const names = (await everything.listTools()).tools.map(({ name }) => name);
  assert.equal([names.includes('get-sum'), names.includes('echo')], [false, true]);
});

test('with two servers the proxy must be told which, and the shared log verifies', async () => {
  assert.match(project.cli('mcp', '--', ...FILESYSTEM).stderr, /Give --prefix one of: .*filesystem/);
  assert.match(
    project.cli('mcp', '--prefix', 'filesystem', '--agent', 'other', '--', ...FILESYSTEM).stderr,
    'one of: assistant',
  );
  await cleanup.run();
  const { intact, complete } = project.must('verify', '--json').json;
  assert.equal([intact, complete], [true, true]);
});

test.run();
