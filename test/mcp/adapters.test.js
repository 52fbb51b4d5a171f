import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { McpServer as OlderServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpServer } from '@modelcontextprotocol/server';
import { run } from '@openai/agents-core';
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents-core/testing';
import { generateText, isStepCount, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { transformSync } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { z } from 'zod';
import { GateRefusal, gateTools, handlersOf } from '../../dist/hosts/node/adapters/ai.js';
import * as mcp from '../../dist/hosts/node/mcp/index.js';
import { openTestGate } from '../../dist/hosts/node/testing.js';
import { Project } from '../support/project.js';
import { rejection } from '../support/rejection.js';
import { blocksOf, linkPackages, ROOT } from './support/documents.js';
import { Cleanup, textOf, viewOf } from './support/harness.js';

process.env.OPENAI_AGENTS_DISABLE_TRACING = '1';
const cleanup = new Cleanup();
test.after.each(cleanup.run);

const POLICY = `
operations:
  read: { capability: read, taints: sensitive }
  send: { capability: communicate, args: { to: email } }
leases: { all: { agents: bot, operations: [read, send], expires: 1d } }
rules:
  after-reading: { effect: ask, operations: send, all: [{ field: taints, has: sensitive }] }
`;

const open = async (handlers) => cleanup.closing(await openTestGate({ policy: POLICY, handlers }));

/** Each step is a list of [tool, input]. After the last the model says that it is done. */
function modelCalling(...steps) {
  let count = 0;
  const toolCall = ([toolName, input]) => ({
    type: 'tool-call',
    toolCallId: `c${count++}`,
    toolName,
    input: JSON.stringify(input),
  });
  return new MockLanguageModelV3({
    async doGenerate() {
      const content = steps.shift()?.map(toolCall) ?? [{ type: 'text', text: 'done' }];
      const finishReason = { unified: content[0].type === 'text' ? 'stop' : 'tool-calls' };
      return { content, finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
    },
  });
}

const shownTo = (model) =>
  model.doGenerateCalls
    .at(-1)
    .prompt.filter(({ role }) => role === 'tool')
    .flatMap(({ content }) => content.map(({ output }) => output.value));

async function converse(tools, ...steps) {
  const model = modelCalling(...steps);
  await generateText({
    model,
    prompt: 'Go',
    tools,
    stopWhen: isStepCount(9),
    abortSignal: new AbortController().signal,
  });
  return shownTo(model);
}

async function clientOf(server) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: 'test', version: '1' });
  await Promise.all([server.connect(far), client.connect(near)]);
  cleanup.closing(client);
  return (name, args) => client.callTool({ name, arguments: args });
}

test('AI SDK: taints follow the session, an approved call runs once, and each call keeps its own context', async () => {
  const sent = [];
  const toolsFor = (user) => ({
    read: tool({ inputSchema: z.object({}), execute: () => 'private' }),
    send: tool({
      inputSchema: z.object({ to: z.string() }),
      execute: ({ to }, { toolCallId }) => sent.push([user, to, toolCallId]),
    }),
  });
  const gate = await open(handlersOf(toolsFor('nobody')));
  const results = [];
  const session = (name) =>
    gateTools(gate, toolsFor(name), { agent: 'bot', session: name, onResult: (result) => results.push(result) });
  const send = (to) => ['send', { to }];

  const [read, held] = await converse(session('one'), [['read', {}]], [send('a@example.com')]);
  const { requestId } = results.at(-1);
  assert.is(read, 'private');
  assert.match(held, `request ${requestId} is waiting`);
  assert.not.match(held, /after-reading|PEP-/);
  await converse(session('two'), [send('b@EXAMPLE.com'), send('c@example.com')]);
  await gate.approve(requestId, gate.approver);
  await converse(session('one'), [send('a@example.com')], [send('a@example.com')]);
  assert.equal(sent, [
    ['two', 'b@example.com', 'c0'],
    ['two', 'c@example.com', 'c1'],
    ['one', 'a@example.com', 'c0'],
  ]);

  await gate.approve(results.at(-1).requestId, gate.approver);
  const { receipt } = await gate.resume(results.at(-1).requestId);
  assert.equal(sent.at(-1), ['nobody', 'a@example.com', receipt.id]);
});

test('AI SDK: a call that does not come through the SDK gets the context that the gate was opened with', async () => {
  const contextSchema = z.object({ key: z.string() });
  const tools = { read: tool({ inputSchema: z.object({}), contextSchema, execute: (_, { context }) => context.key }) };
  const gate = await open(handlersOf(tools, { toolsContext: { read: { key: 'k1' } } }));
  assert.is((await gate.call('read', {}, { agent: 'bot' })).value, 'k1');
});

test("AI SDK: a tool's error is kept from the model, a stream is run inside the gate, and an abort stops a call", async () => {
  const tools = {
    read: tool({
      inputSchema: z.object({ fail: z.boolean() }),
      async *execute({ fail }) {
        yield 'early';
        if (fail) throw new Error('password hunter2');
        yield 'final';
      },
    }),
  };
  const gated = gateTools(await open(handlersOf(tools)), tools, { agent: 'bot' });
  const [whole, broken] = await converse(gated, [['read', { fail: false }]], [['read', { fail: true }]]);
  assert.is(whole, 'final');
  assert.match(broken, 'whether it took effect is not known');
  assert.not.match(broken, 'hunter2');
  const outputs = [];
  for await (const output of gated.read.execute({ fail: false }, {})) outputs.push(output);
  assert.equal(outputs, ['early', 'final']);
  const refusal = await rejection(gated.read.execute({ fail: false }, { abortSignal: AbortSignal.abort() }).next());
  assert.instance(refusal, GateRefusal);
  assert.is(refusal.result.forAgent.reason, 'cancelled');
  assert.throws(() => handlersOf({ remote: tool({ inputSchema: z.object({}) }) }), /has no execute/);
});

test("a call that a handler makes with its own signal runs its own tool, and a listener's error is only a warning", async () => {
  const tools = { read: { execute: () => 'the outer tool' }, send: { execute: () => 'the inner tool' } };
  const read = async (_, { agent, signal }) =>
    (await gate.call('send', { to: 'a@example.com' }, { agent, signal })).value;
  const gate = await open({ ...handlersOf(tools), read });
  const warned = once(process, 'warning');
  const onResult = () => Promise.reject(new Error('from the listener'));
  assert.is(await gateTools(gate, tools, { agent: 'bot', onResult }).read.execute({}, {}), 'the inner tool');
  assert.is((await warned)[0].message, 'from the listener');
});

for (const [line, Server] of Object.entries({ server: McpServer, sdk: OlderServer })) {
  test(`an MCP server on @modelcontextprotocol/${line} is gated`, async () => {
    const handlers = {
      read: (context) => ({ content: [{ type: 'text', text: typeof (context.mcpReq ?? context).signal }] }),
      send: ({ to }) => ({ content: [{ type: 'text', text: `${to} bounced` }], isError: true }),
    };
    const statuses = [];
    const options = () => ({ agent: 'bot', session: 's', onResult: ({ status }) => statuses.push(status) });
    const gated = mcp.gateHandlers(await open(mcp.handlersOf(handlers)), handlers, options);
    const server = new Server({ name: 'mail', version: '1' });
    server.registerTool('read', {}, gated.read);
    server.registerTool('send', { inputSchema: z.object({ to: z.string() }) }, gated.send);
    const call = await clientOf(server);
    assert.is(textOf(await call('send', { to: 'a@EXAMPLE.com' })), 'a@example.com bounced');
    assert.is(textOf(await call('read', {})), 'object');
    assert.is(viewOf(await call('send', { to: 'a@example.com' })).next, 'wait-for-approval');
    assert.equal(statuses, ['indeterminate', 'completed', 'pending']);
  });
}

const EXAMPLES = blocksOf('frameworks.md', 'ts');

test('the documented examples run, on a real deployment', async () => {
  const project = Project.create(blocksOf('frameworks.md', 'yaml')[0]);
  linkPackages(project);
  process.chdir(project.dir);
  const refunds = [];
  const sendRefund = async (amount) => `refund number ${refunds.push(amount)}`;
  const load = async (index, name, model) => {
    Object.assign(globalThis, { model, sendRefund, prompt: 'Refund me', chatId: 'chat' });
    project.write(`${name}.js`, transformSync(`${EXAMPLES[index]}export { gate, ${name} };`, { loader: 'ts' }).code);
    const example = await import(project.path(`${name}.js`));
    cleanup.closing(example.gate);
    return example[name];
  };
  const amounts = [10, 2000, 9000];
  const expect = (shown) => assert.match(JSON.stringify(shown), /refund number.*needs-approval.*not-permitted/);

  const mock = modelCalling(...amounts.map((amount) => [['refund', { amount }]]));
  await load(0, 'answer', mock);
  expect(shownTo(mock));
  const call = await clientOf(await load(1, 'server'));
  expect(await Promise.all(amounts.map((amount) => call('refund', { amount }))));
  const steps = amounts.map((amount) => [functionCall('refund', { amount }, { callId: `c${amount}` })]);
  const scripted = new ScriptedModel([...steps, [assistantMessage('done')]]);
  await run(await load(2, 'agent', scripted), 'Refund me');
  expect(scripted.lastCall.request.input);
  assert.equal(refunds, [10, 10, 10]);
  process.chdir(ROOT);
});

test('the documented examples compile strictly, and the tools keep their types', () => {
  const project = new Project();
  linkPackages(project);
  const given = `declare const model: never, prompt: string, chatId: string, sendRefund: (amount: number) => Promise<string>;\n`;
  const checks = [
    `const [first] = answer.staticToolResults;
     const typed: [number, string] | undefined = first && [first.input.amount, first.output];
     // @ts-expect-error
     first?.input.other;`,
    `import { McpServer as Older } from '@modelcontextprotocol/sdk/server/mcp.js';
     new Older({ name: 'a', version: '1' }).registerTool('refund', { inputSchema: { amount: z.number() } }, gated.refund);
     // @ts-expect-error
     gated.refund({ amount: 'ten' });`,
  ];
  for (const [index, code] of EXAMPLES.entries())
    project.write(`example-${index}.ts`, given + code + (checks[index] ?? ''));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'nodenext',
    target: 'es2025',
    types: ['node'],
  };
  const paths = {
    forewrit: [`${ROOT}hosts/node/index.ts`],
    'forewrit/ai': [`${ROOT}hosts/node/adapters/ai.ts`],
    'forewrit/mcp': [`${ROOT}hosts/node/mcp/index.ts`],
  };
  project.write(
    'tsconfig.json',
    JSON.stringify({ compilerOptions: { ...compilerOptions, lib: ['es2026', 'dom'], paths } }),
  );
  const { status, stdout } = spawnSync(`${ROOT}node_modules/.bin/tsc`, ['-p', project.dir], { encoding: 'utf8' });
  assert.equal([stdout, status], ['', 0]);
});

test.run();
