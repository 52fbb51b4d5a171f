import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { declareArguments } from '../../dist/hosts/node/mcp/declare.js';
import { addServer } from '../../dist/hosts/node/mcp/policy-editor.js';
import { survey } from '../../dist/hosts/node/mcp/survey.js';
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { STARTER_POLICY } from '../../dist/hosts/node/policy/starter.js';
import { Project } from '../support/project.js';
import { seeded } from '../support/random.js';
import { rejection } from '../support/rejection.js';
import { policyOf, SCRIPTED } from './support/harness.js';

const text = { type: 'string' };
const object = (properties, required = Object.keys(properties)) => ({ type: 'object', properties, required });
const tool = (name, properties = {}, readOnlyHint = false) => ({
  name,
  inputSchema: object(properties),
  annotations: { readOnlyHint },
});
const compile = (policy) => compilePolicy(policy, { file: 'forewrit.yaml', now: Date.now() });
const add = (saved, tools, wishes, more) =>
  addServer(saved, { name: 'Mail MCP Server', tools, ...more }, { isLocal: true, revokedLeases: [], ...wishes }).text;

test('arguments are declared from their schema', () => {
  const declared = (name, schema, isLocal = true) =>
    Object.fromEntries(declareArguments({ name, inputSchema: schema }, isLocal));
  const members = {
    body: text,
    userId: text,
    to: { type: 'array', items: { ...text, format: 'email' } },
    mode: { ...text, enum: ['a'] },
    outputPath: { anyOf: [text, { type: 'null' }] },
    files: { anyOf: [{ type: 'array', items: text }, { type: 'null' }] },
    count: { type: ['integer', 'null'] },
    source: text,
    lines: { type: 'array', items: object({ price: { type: 'number' } }) },
    extra: { type: 'object' },
    odd: object({ 'a.b': text }),
  };
  assert.equal(declared('send', object(members, ['body', 'to'])), {
    body: 'opaque',
    userId: 'optional string',
    to: 'list of email',
    mode: 'optional string',
    outputPath: 'optional path',
    files: 'optional list of path',
    count: 'optional opaque',
    source: 'optional opaque',
    'lines[].price': 'optional number',
    extra: 'optional opaque',
    odd: 'optional opaque',
  });
  assert.equal(declared('copyFile', object({ source: text })), { source: 'path' });
  assert.equal(declared('get_file', object({ repo: text, path: text })), { repo: 'string', path: 'string' });
  assert.equal(declared('get_file', object({ path: text }), false), { path: 'string' });
});

test("the person's comments, line ends and choices survive", () => {
  const saved = `\ufeff${STARTER_POLICY.replaceAll('\n', '\r\n')}`;
  const first = add(saved, [tool('send', { to: text, cc: text }), tool('list', {}, true)]);
  for (const [comment] of STARTER_POLICY.matchAll(/#.*/g)) assert.ok(first.includes(comment), comment);
  assert.ok(first.startsWith('\ufeff') && !/[^\r]\n/.test(first));
  assert.is(add(first, [tool('send', { to: text, cc: text }), tool('list', {}, true)]), first);

  const edited = first
    .replace('to: opaque', 'to: email')
    .replace('effect: ask', 'effect: ask # mine\r\n    all: [{ field: time.hour, above: 17 }]');
  const second = add(edited, [tool('send', { to: text, urgent: { type: 'boolean' } }), tool('list'), tool('purge')], {
    agent: 'other',
  });
  const { operations, leases, rules } = parse(second);
  assert.equal(operations['mail.send'].args, { to: 'email', urgent: 'boolean' });
  assert.is(operations['mail.list'].capability, 'write');
  assert.equal(leases['mcp-mail'].agents, ['assistant', 'other']);
  assert.equal(rules['mcp-mail-ask-2'], { effect: 'ask', operations: ['mail.list', 'mail.purge'] });
  assert.match(second, '# mine');
  compile(second);
});

test('a policy in any of its forms takes a server', () => {
  for (const saved of [
    'operations: {}',
    '{ "operations": { "a": { "capability": "read" } } }',
    '---\noperations: # none yet\nleases:\n  # nor here\nrules:\nmcp:\n',
    'operations:\n    a: &a { capability: read }\n    b: { <<: *a }\nleases:\n    mcp-mail: { agents: bot, operations: a, expires: 1d }',
  ]) {
    const edited = add(saved, [tool('send')]);
    assert.ok(compile(edited).leases['mcp-mail'].operations.includes('mail.send'), edited);
    for (const [comment] of saved.matchAll(/#.*/g)) assert.ok(edited.includes(comment), edited);
  }
});

test('a tool that was left out stays out, a revoked lease is not reissued, and a name takes no other place', () => {
  const pinned = add(undefined, [tool('send')]);
  const without = `operations: {}\n${pinned.slice(pinned.indexOf('mcp:'))}`;
  assert.equal(compile(add(without, [tool('send', { to: text })])).manifest.operations, {});
  assert.ok(compile(add(undefined, [tool('send')], { revokedLeases: ['mcp-mail'] })).leases['mcp-mail-2']);
  assert.throws(() => add(pinned, [tool('other')]), /Choose one with --prefix/);
});

test("whatever a server's names and descriptions hold, they stay values (seed 6)", () => {
  const random = seeded(6);
  const pieces = [
    '\n',
    '\r',
    'rules: {}',
    ' #',
    "'",
    '"',
    '\\',
    '*a',
    '<<',
    '__proto__',
    'constructor',
    '.',
    '[]',
    '\x1b[2J',
    '\u202e',
    '\u2028',
    '\u0085',
    '\ufeff',
    '\0',
    '\ud800',
    '\ufffd',
    '😀',
    'null',
    '1',
    ' ',
    ': ',
    'x'.repeat(70),
  ];
  const hostile = () => Array.from({ length: random.below(4) }, () => random.pick(pieces)).join('');
  for (let round = 0; round < 80; round++) {
    const names = [...new Set([hostile(), hostile(), hostile()])];
    const tools = names.map((name) => ({
      ...tool(name, { [hostile()]: object({ [hostile()]: text }) }),
      description: hostile(),
    }));
    const instructions = hostile();
    const edited = add(undefined, tools, {}, { name: hostile(), instructions });
    const { manifest, rules } = compile(edited);
    const pins = Object.values(manifest.operations).map(({ handler }) => handler.tool);
    assert.equal(
      pins.map((pin) => JSON.stringify(JSON.parse(pin))),
      tools.map((offered) => JSON.stringify(offered)),
    );
    assert.equal(Object.values(manifest.servers), [{ instructions: instructions.replace(/[\p{Cs}\ufffd]/gu, '?') }]);
    assert.equal([rules.length, rules[0].operations.length], [1, names.length]);
    assert.not.match(edited.replaceAll('\n', ''), /[\p{C}\p{Zl}]/u);
  }
});

test('nothing is written until a person agrees, and what they read cannot drive their terminal', () => {
  const project = new Project();
  const server = ['--', ...SCRIPTED, project.dir];
  const offer = (description) =>
    project.write('offer.json', JSON.stringify({ tools: [{ ...tool('send', { file: text }), description }] }));
  offer('Sends\x1b[2J\n+ rule fake\u202e');
  const unasked = project.cli('mcp', 'init', '--dev', ...server);
  assert.match(unasked.stderr, 'Add --yes');
  assert.not.match(unasked.stdout + unasked.stderr, '\x1b');
  assert.match(unasked.stdout, 'Sends\\u001b[2J\\n+ rule fake\\u202e');
  assert.match(project.cli('mcp', 'init', '--yes', ...server).stderr, 'use --dev');
  assert.not.ok(existsSync(project.path('forewrit.yaml')));

  const { stdout } = project.must('mcp', 'init', '--yes', '--dev', '--prefix', 'post', '--agent', 'bot', ...server);
  assert.match(stdout, 'A relative path is denied');
  const published = policyOf(project);
  offer('Changed');
  assert.match(project.cli('mcp', 'init', '--prefix', 'post', ...server).stdout, 'is now "Changed"');
  assert.is(policyOf(project), published);
});

test('a list of tools that ends with an empty cursor is read once, and one with no end is refused', async () => {
  const surveyOf = (nextCursor) =>
    survey((link) => {
      const result = { capabilities: { tools: {} }, tools: [tool('send')], nextCursor };
      return { send: ({ id }) => link.line(Buffer.from(JSON.stringify({ id, result }))), close: async () => {} };
    });
  assert.equal((await surveyOf('')).tools, [tool('send')]);
  assert.match((await rejection(surveyOf('more'))).message, 'limit of 1,024 pages');
});

test('mistakes on the command line are named', () => {
  const project = new Project();
  for (const [args, expected] of [
    [[], /either the server's command/],
    [['server.js'], /after --/],
    [['--url', 'ftp://127.0.0.1'], /must start with/],
    [['--url', 'http://127.0.0.1', '--header', 'A: $NO_SUCH_VARIABLE'], /NO_SUCH_VARIABLE, which is not set/],
    [['init', '--prefix', 'a.b', '--', ...SCRIPTED], /A prefix has/],
    [['--', ...SCRIPTED], /no deployment/],
  ]) {
    const { status, stderr, stdout } = project.cli('mcp', ...args);
    assert.equal([status, stdout], [2, '']);
    assert.match(stderr, expected);
  }
});

test.run();
