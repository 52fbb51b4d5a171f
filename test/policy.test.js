import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { z } from 'zod';
import { parseDuration } from '../dist/hosts/node/duration.js';
import { compilePolicy, readPolicy } from '../dist/hosts/node/policy/compile.js';
import { describeChanges } from '../dist/hosts/node/policy/describe-changes.js';
import { STARTER_POLICY } from '../dist/hosts/node/policy/starter.js';

const now = Date.UTC(2030, 0, 1);
const DAY = 86_400_000;
const compile = (text) => compilePolicy(text, { file: 'forewrit.yaml', now });
const edited = (from, to) => compile(STARTER_POLICY.replace(from, to));
const argsOf = (args) => compile(`operations: { op: { capability: read, args: ${args} } }`).manifest.operations.op.args;
const projectFile = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');

const conditionsOf = (...conditions) =>
  compile(`
operations:
  op:
    capability: write
    args: { n: integer, x: number, s: string, p: path, h: host, e: email, tags: list of string, "items[].price": number }
rules:
  r: { effect: deny, all: [${conditions.map((condition) => `{ field: ${condition} }`).join(', ')}] }
`).rules[0].conditions;

test('the starter policy compiles', () => {
  const fields = { amount: { type: 'integer' }, to: { type: 'string' }, note: { type: 'opaque', optional: true } };
  assert.equal(compile(STARTER_POLICY), {
    manifest: {
      operations: {
        'payments.refund': { capability: 'write', args: { type: 'object', fields }, taints: [] },
        'crm.read': { capability: 'read', args: { type: 'opaque' }, taints: ['sensitive'] },
      },
      taints: [],
    },
    leases: {
      support: { agents: ['support-bot'], operations: ['crm.read', 'payments.refund'], expires: now + 90 * DAY },
    },
    rules: [
      {
        id: 'refund-cap',
        effect: 'deny',
        operations: ['payments.refund'],
        match: 'all',
        conditions: [{ field: 'args.amount', operator: 'above', values: [5000] }],
      },
    ],
    settings: { wholeArguments: false, caseRetention: null, segmentBytes: 16 * 2 ** 20 },
  });
});

test('the way in which a file is saved does not change it', () => {
  const variants = [
    `\ufeff${STARTER_POLICY.replaceAll('\n', '\r\n')}`,
    STARTER_POLICY.replaceAll('\n', '\r'),
    `%YAML 1.1\n---\nversion: 1\n${STARTER_POLICY}taints:\ncases:\nlog:\n...\n`,
    JSON.stringify(parse(STARTER_POLICY)),
    STARTER_POLICY.replace('[support-bot]', 'support-bot').replace('[sensitive]', 'sensitive'),
    STARTER_POLICY.replace('capability: read', 'capability: read\n    description: Reads a customer.'),
  ];
  for (const text of variants) assert.equal(compile(text), compile(STARTER_POLICY));
});

test('anchors and merge keys work, and own keys win', () => {
  const { leases } = compile(`
operations: { a: { capability: read } }
leases:
  one: &base { agents: &bots [x, y], operations: a, expires: 1d }
  two: { expires: 2d, <<: *base, subjects: *bots }
  three: { <<: [{ expires: 3d }, *base] }
`);
  assert.equal(leases.two, { ...leases.one, subjects: ['x', 'y'], expires: now + 2 * DAY });
  assert.equal(leases.three, { ...leases.one, expires: now + 3 * DAY });
});

test('a key is the text that was written, even one that objects inherit', () => {
  const { manifest, rules } = compile(`
operations:
  007: { capability: read }
  constructor: { capability: read, args: { constructor: string, toString: string } }
rules:
  valueOf: { effect: ask, operations: constructor, all: [{ field: args.constructor, equals: no }] }
`);
  assert.equal(Object.keys(manifest.operations), ['007', 'constructor']);
  assert.equal(rules[0].conditions, [{ field: 'args.constructor', operator: 'equals', values: ['no'] }]);
});

test('a lease expires after a duration, at the end of a date, or at a time', () => {
  const expiries = {
    '36h': '2030-01-02T12:00:00.000Z',
    '2030-01-01': '2030-01-01T23:59:59.999Z',
    '"2032-02-29"': '2032-02-29T23:59:59.999Z',
    '2030-06-01T12:00:00.5Z': '2030-06-01T12:00:00.500Z',
    '2030-06-01 12:00 -05:30': '2030-06-01T17:30:00.000Z',
  };
  for (const [written, time] of Object.entries(expiries)) {
    assert.is(new Date(edited('90d', written).leases.support.expires).toISOString(), time);
  }
});

test('a duration is a whole number of one unit', () => {
  assert.equal(['2s', '2m', '2h', '2w', '1y'].map(parseDuration), [2000, 120_000, 7_200_000, 14 * DAY, 365 * DAY]);
  for (const text of ['', '5', 'd', '-1d', '1.5h', '1M', '1h30m', '999999999y'])
    assert.is(parseDuration(text), undefined);
});

test('settings', () => {
  const { settings } = compile('operations: {}\ncases: { arguments: whole, retain: 30d }\nlog: { segment: 1KiB }');
  assert.equal(settings, { wholeArguments: true, caseRetention: 30 * DAY, segmentBytes: 1024 });
});

test('dotted names and nested maps declare the same arguments', () => {
  const dotted = argsOf(
    '{ a.b: integer, a.c: optional path, "items[].x": optional host, grid: list of list of number }',
  );
  const nested = argsOf(
    '{ a: { b: integer }, a.c: optional path, "items[]": { x: optional host }, "grid[][]": number }',
  );
  assert.equal(nested, dotted);
  assert.equal(dotted.fields, {
    a: { type: 'object', fields: { b: { type: 'integer' }, c: { type: 'path', optional: true } } },
    items: { type: 'list', optional: true, items: { type: 'object', fields: { x: { type: 'host', optional: true } } } },
    grid: { type: 'list', items: { type: 'list', items: { type: 'number' } } },
  });
  assert.equal(argsOf('{}'), { type: 'object', fields: {} });
});

test('values are normal, sorted and unique', () => {
  const expected = {
    'args.n, in: [10, 9, 10, -0]': [0, 9, 10],
    'args.n, between: [100,500]': [100, 500],
    'args.n, above: 0.5': [0.5],
    'args.s, in: ["😀", "ｚ", b, "007"]': ['007', 'b', 'ｚ', '😀'],
    'args.h, under: [Example.COM., example.com, bücher.example]': ['example.com', 'xn--bcher-kva.example'],
    'args.e, equals: Ana@EXAMPLE.com': ['Ana@example.com'],
    'args.p, overlaps: [./a//b/, /etc/x/.., ./, /, ../up]': ['.', '../up', '/', '/etc', 'a/b'],
    'time.weekday, in: [Sunday, sat, 1]': [1, 6, 7],
    'time, above: 2030-01-02': [now + 2 * DAY - 1],
    'time, below: 2030-01-02': [now + DAY],
    'time, between: [2030-01-02, 2030-01-02]': [now + DAY, now + 2 * DAY - 1],
  };
  for (const [condition, values] of Object.entries(expected)) assert.equal(conditionsOf(condition)[0].values, values);
});

test('conditions are sorted and unique, and keep absent only where it applies', () => {
  const conditions = conditionsOf(
    'args.n, above: 1, absent: match',
    '"args.tags[]", has: a, absent: skip',
    'args.tags, has: [a], absent: skip',
    '"args.items[].price", below: 2, absent: match',
  );
  assert.equal(conditions, [
    { absent: 'match', field: 'args.items[].price', operator: 'below', values: [2] },
    { absent: 'skip', field: 'args.tags', operator: 'has', values: ['a'] },
    { field: 'args.n', operator: 'above', values: [1] },
  ]);
});

test('conditions that only just agree are accepted', () => {
  const groups = [
    ['args.n, above: 1', 'args.n, below: 3'],
    ['args.x, above: 1', 'args.x, below: 1.001'],
    ['args.n, between: [1, 3]', 'args.n, not-in: [1, 2]'],
    ['args.tags, has: a, absent: skip', 'args.tags, has: b, absent: skip'],
    ['tenant, equals: a, absent: match', 'tenant, equals: b, absent: match'],
    ['args.h, under: example.com', 'args.h, not-under: a.example.com', 'args.h, not-equals: example.com'],
    ['args.e, under: example.com', 'args.e, equals: ana@example.com'],
    ['args.p, under: src', 'args.p, under: /srv'],
    ['args.p, under: Src', 'args.p, equals: src/a'],
    ['args.p, overlaps: a', 'args.p, overlaps: b'],
    ['capability, in: [write, execute]'],
  ];
  for (const group of groups) assert.is(conditionsOf(...group).length, group.length);
});

test('a rule with no conditions matches every call, and rules are sorted', () => {
  const { rules } = compile(`${STARTER_POLICY}  always: { effect: ask, operations: crm.read }`);
  const conditions = [{ field: 'taints', operator: 'has', values: ['untrusted'] }];
  assert.equal(rules[0], { id: 'always', effect: 'ask', operations: ['crm.read'], match: 'all', conditions });
});

test('reading a file names the cause when it is missing or in another encoding', () => {
  const folder = mkdtempSync(join(tmpdir(), 'forewrit-policy-'));
  const path = join(folder, 'forewrit.yaml');
  const read = (text, encoding) => {
    writeFileSync(path, text, encoding);
    return readPolicy(path, { now });
  };
  try {
    assert.throws(() => readPolicy(path, { now }), /Run `forewrit init`/);
    assert.throws(() => readPolicy(folder, { now }), /Cannot read .*EISDIR/);
    assert.throws(() => read(`\ufeff${STARTER_POLICY}`, 'utf16le'), /UTF-16/);
    assert.throws(() => read(STARTER_POLICY.replace('to:', 'à:'), 'latin1'), /not UTF-8/);
    assert.equal(read(`# café\n${STARTER_POLICY}`, 'latin1'), compile(STARTER_POLICY));
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test('the examples in the reference compile, and fit the JSON Schema that the build wrote', () => {
  const schema = z.fromJSONSchema(JSON.parse(projectFile('dist/forewrit.schema.json')));
  const examples = [...projectFile('docs/policy.md').matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
  assert.ok(examples.length > 0);
  for (const text of [...examples, STARTER_POLICY]) {
    compile(text);
    schema.parse(parse(text));
  }
  assert.not(schema.safeParse(parse(STARTER_POLICY.replace('effect:', 'efect:'))).success);
  assert.not(schema.safeParse(parse(STARTER_POLICY.replace('to: string', 'to: text'))).success);
});

test('a first policy is described in full', () => {
  assert.equal(describeChanges(undefined, compile(STARTER_POLICY)), [
    '+ operation crm.read: read; any arguments; results are sensitive',
    '+ operation payments.refund: write; args.amount: integer, args.note: optional opaque, args.to: string',
    '+ lease support: support-bot may call crm.read, payments.refund until 2030-04-01T00:00:00Z',
    '+ rule refund-cap: deny payments.refund when args.amount is above 5000',
  ]);
});

test('each edit is described in a line', () => {
  const edits = [
    ['amount: integer, to: string', 'to: string, amount: integer'],
    ['90d', '1d', '~ lease support: now expires 2030-01-02T00:00:00Z'],
    ['[support-bot]', '[other]', '~ lease support: adds agent other; drops agent support-bot'],
    ['90d', '90d\n    subjects: "a\\u202eb"', '~ lease support: now for "a\\u{202e}b"'],
    ['to: string', 'to.id: email', '~ operation payments.refund: adds args.to.id: email; drops args.to: string'],
    ['taints: [sensitive]', 'base: x', '~ operation crm.read: drops taint sensitive; paths now start from x'],
    ['capability: read', 'capability: disclose', '~ operation crm.read: capability is now disclose'],
    [
      'above: 5000',
      'between: [1, 2]',
      '~ rule refund-cap: now deny payments.refund when args.amount is between 1 and 2',
    ],
    [/ {4}all:.*/s, '', '~ rule refund-cap: now deny payments.refund always'],
    [/^rules:.*/ms, '', '- rule refund-cap'],
    [/$/, 'taints: pii', '+ taint pii'],
    [
      /$/,
      'cases: { arguments: whole, retain: 36h }',
      '~ cases: now keep whole arguments',
      '~ cases: now deleted after 36h',
    ],
    [/$/, 'log: { segment: 2MiB }', '~ log: segments now roll at 2 MiB'],
  ];
  for (const [from, to, ...lines] of edits)
    assert.equal(describeChanges(compile(STARTER_POLICY), edited(from, to)), lines);
});

test.run();
