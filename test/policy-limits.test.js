import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compilePolicy } from '../dist/hosts/node/policy/compile.js';

const MIB = 2 ** 20;
const compile = (text) => compilePolicy(text, { file: 'forewrit.yaml', now: 0 });
const many = (count, item) => Array.from({ length: count }, (_, index) => item(index)).join(', ');
const withArgs = (args) => `operations: { op: { capability: read, args: { ${args} } } }\n`;
const BASE = withArgs('n: integer');
const lease = (extra = '') => `{ agents: bot, operations: op, expires: 1d${extra} }`;
const withConditions = (conditions) => `${BASE}rules: { r: { effect: deny, any: [${conditions}] } }`;

const LIMITS = [
  [
    1024,
    /1,025 operations; the limit is 1,024/,
    (n) => `operations: { ${many(n, (i) => `o${i}: { capability: read }`)} }`,
  ],
  [4096, /4,097 leases; the limit is 4,096/, (n) => `${BASE}leases: { ${many(n, (i) => `l${i}: ${lease()}`)} }`],
  [
    256,
    /257 rules; the limit is 256/,
    (n) => `${BASE}rules: { ${many(n, (i) => `r${i}: { effect: ask, operations: op }`)} }`,
  ],
  [64, /65 items; the limit is 64/, (n) => withConditions(many(n, (i) => `{ field: args.n, equals: ${i} }`))],
  [128, /129 items; the limit is 128/, (n) => withConditions(`{ field: args.n, in: [${many(n, String)}] }`)],
  [23, /24 items; the limit is 23/, (n) => `${BASE}taints: [${many(n, (i) => `t${i}`)}]`],
  [16, /nested 17 deep; the limit is 16/, (n) => withArgs(`a: { b.c: ${'list of '.repeat(n - 3)}string }`)],
  [512, /longer than 512 characters/, (n) => withArgs(`${'a'.repeat(n)}: string`)],
  [128, /up to 128 letters/, (n) => `${BASE}taints: ${'t'.repeat(n)}`],
  [512, /longer than 1,024 bytes/, (n) => `${BASE}leases: { l: ${lease(`, subjects: ${'é'.repeat(n)}`)} }`],
  [16 * MIB, /from 1KiB to 16MiB/, (n) => `${BASE}log: { segment: ${n} }`],
  [4 * MIB, /limit of 4 MiB/, (n) => `${BASE}#`.padEnd(n, 'x')],
];

for (const [limit, refusal, policyOf] of LIMITS) {
  test(`${limit} passes, and one more gives ${refusal}`, () => {
    compile(policyOf(limit));
    assert.throws(() => compile(policyOf(limit + 1)), refusal);
  });
}

test('aliases cannot blow a file up', () => {
  const levels = many(30, (i) => `&a${i + 1} [*a${i}, *a${i}]`);
  assert.throws(() => compile(`taints: [&a0 x, ${levels}]`), /too large once its aliases are written out/);
  const chain = many(100, (i) => `a${i + 1}: &a${i + 1} { x: *a${i} }`);
  assert.throws(() => compile(withArgs(`a0: &a0 string, ${chain}`)), /nested more than 64 deep/);
  assert.throws(() => compile(`taints: ${'['.repeat(20_000)}${']'.repeat(20_000)}`), /nested/);
});

test('a small file whose signed form would be too large is refused', () => {
  const first = lease(`, subjects: [${many(5, (i) => String(i).padEnd(1000, 'x'))}]`);
  const text = `${BASE}leases: { first: &l ${first}, ${many(1000, (i) => `l${i}: *l`)} }`;
  assert.throws(() => compile(text), /the leases would pass the limit of 4 MiB once signed/);
});

test('a flood of mistakes is cut short', () => {
  const flood = `${BASE}leases: { first: &l ${lease(`, subjects: [${many(600, () => '1')}]`)}, ${many(600, (i) => `l${i}: *l`)} }`;
  assert.throws(
    () => compile(flood),
    (error) => error.problems?.length === 50 && /Stopped after 50/.test(error.message),
  );
});

test('time grows in step with the number of keys and aliases', () => {
  const secondsFor = (count) => {
    const text = withArgs(`first: &t string, ${many(count, (i) => `a${i}: *t`)}`);
    const started = process.cpuUsage();
    compile(text);
    return process.cpuUsage(started).user / 1e6;
  };
  const [small, large] = [secondsFor(5000), secondsFor(80_000)];
  // Sixteen times the input: a quadratic step would take 256 times as long.
  assert.ok(large < 64 * small, `${small} s, then ${large} s`);
});

test.run();
