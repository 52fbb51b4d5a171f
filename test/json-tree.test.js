import { spawnSync } from 'node:child_process';
import canonicalize from 'canonicalize';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { attempt, textOf } from './support/json-core.js';
import { doubleOf, numberFamilies } from './support/json-numbers.js';
import { probe } from './support/json-probe.js';
import { randomValue, spell } from './support/json-values.js';
import { hasProgram, needing } from './support/needs.js';
import { seeded } from './support/random.js';

const ask = (name, input) => probe.run(name, input).map(textOf);
const describe = (text) => JSON.parse(ask('describe', text)[0]);

function kindOf(value) {
  if (Array.isArray(value)) return 5;
  const literal = [null, false, true].indexOf(value);
  return literal >= 0 ? literal : { number: 3, string: 4, object: 6 }[typeof value];
}

function checkNode(node, value, key) {
  const kind = kindOf(value);
  const keys = kind === 6 ? Object.keys(value).sort() : kind === 5 ? Object.keys(value) : [];
  assert.equal(
    [node.kind, node.key, node.text, node.size, node.children.length, node.plain === 1],
    [kind, key, kind === 4 ? value : '', keys.length, keys.length, /^-?\d+$/.test(node.raw)],
  );
  assert.ok(Object.is(doubleOf(BigInt(node.bits)), kind === 3 ? value : Number.NaN), node.raw);
  assert.is(node.raw, node.raw.trim());
  assert.equal(JSON.parse(node.raw), value);
  for (const [i, name] of keys.entries()) checkNode(node.children[i], value[name], kind === 6 ? name : '');
}

test('each node holds its value, its source and its children in canonical order', () => {
  const random = seeded(3);
  for (let i = 0; i < 300; i++) {
    const value = randomValue(random);
    checkNode(describe(spell(random, value, 0.1)), value, '');
  }
});

test('a number is the double that V8 reads, except that zero has no sign', () => {
  const random = seeded(4);
  const generated = Object.values(numberFamilies).flatMap((generate) =>
    Array.from({ length: 1000 }, () => generate(random)),
  );
  const texts = ['-0', '-1e-400', ...generated].filter((text) => Number.isFinite(Number(text)));
  for (const [i, node] of describe(`[${texts}]`).children.entries()) {
    assert.ok(Object.is(doubleOf(BigInt(node.bits)), Number(texts[i]) + 0), texts[i]);
  }
});

test('members are found by their whole decoded name, in objects only', () => {
  assert.equal(ask('lookUp', 'é\n{"names":1,"nam":2,"\\u006eame":3,"namf":4,"\\u00e9":5,"éé":6,"è":7}'), ['5', '3']);
  assert.equal(ask('lookUp', '\n{"":1,"Name":2}'), ['1', '']);
  for (const other of ['["name",""]', '"name"', '{}', '7']) assert.equal(ask('lookUp', `\n${other}`), ['', '']);
});

test('bytes past the end of the text change nothing, and the text is left as it was', () => {
  const random = seeded(5);
  const texts = [
    'null',
    'true',
    'false',
    '-12345678901234.5678901234567890123e+100 ',
    '"\\ud83d\\ude00\\n😀"',
    '\ufeff1',
    '[ ]  ',
    '{ }',
  ];
  for (let i = 0; i < 60; i++) texts.push(spell(random, randomValue(random, 1), 0.2));
  for (const text of texts) {
    const bytes = Buffer.from(text).subarray(0, 200);
    const [lines, after] = probe.run('prefixes', bytes);
    assert.ok(bytes.equals(after));
    for (const [end, line] of textOf(lines).split('\n').slice(0, -1).entries()) {
      // The earlier call leaves other bytes after the prefix than the probe saw there.
      attempt('\x01'.repeat(end + 32));
      const alone = attempt(bytes.subarray(0, end));
      assert.is(line, alone.text ?? alone.refusal, `${end} bytes of ${text}`);
    }
  }
});

test('a canonical text is not copied', () => {
  const text = canonicalize({ b: [1, -2.5, 0.001, 0.1 + 0.2, null, {}], a: 'é\n\x1f"', '': 9007199254740992 });
  assert.equal([ask('copies', text), ask('copies', text.replace(':', ': '))], [['no'], ['yes']]);
});

test('a small text takes little memory, so that one call can parse many', () => {
  assert.ok(Number(ask('footprint', '{"a":"\\n","b":[1,2]}')[0]) < 200_000);
});

test('the dispatch profile sorts by code point, keeps integers and reports floats', () => {
  const huge = `-${'9'.repeat(400)}`;
  assert.equal(ask('dispatch', '{"\u{10000}":1,"\ufffd":2}'), ['{"\ufffd":2,"\u{10000}":1}', '']);
  for (const float of ['1.0', '1e2', '-1e400', `${huge}.5`])
    assert.equal(ask('dispatch', `[ ${float}]`), [`[${float}]`, 'float']);
  assert.equal(ask('dispatch', `[-0, 9007199254740993, ${huge}, "1.5"]`), [`[0,9007199254740993,${huge},"1.5"]`, '']);
});

test('a tree cannot be written in another profile than it was parsed in', () => {
  assert.throws(
    () => ask('mixProfiles', '{}'),
    (error) => error.code === 'CORE-TRAP',
  );
});

needing(
  test,
  'python3',
  hasProgram('python3'),
)("the dispatch profile agrees with Python's json.dumps", () => {
  const random = seeded(6);
  const withoutFloats = (_, item) => (typeof item === 'number' ? Math.trunc(item % 1e15) : item);
  const values = Array.from({ length: 1000 }, () => JSON.stringify(randomValue(random), withoutFloats));
  const program = `import json, sys
value = json.loads(sys.stdin.buffer.read())
sys.stdout.buffer.write(json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode())`;
  const input = `[${values}, -0, 123456789012345678901234567890]`;
  const { stdout } = spawnSync('python3', ['-c', program], { input, encoding: 'utf8', maxBuffer: 1 << 26 });
  assert.ok(ask('dispatch', input)[0] === stdout);
});

test.run();
