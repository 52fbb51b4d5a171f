import { readdirSync, readFileSync } from 'node:fs';
import canonicalize from 'canonicalize';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { attempt, canonicalText } from './support/json-core.js';
import { randomValue, spell } from './support/json-values.js';
import { publicVectors, withPublicVectors } from './support/needs.js';
import { seeded } from './support/random.js';

const strictUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** What JSON.parse and `canonicalize` make of the bytes, or undefined where we are meant to be stricter or they refuse. */
function reference(bytes) {
  let text;
  let value;
  try {
    text = strictUtf8.decode(bytes);
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  const tokens = text.match(/"(?:[^"\\]|\\.)*"|[-\d][-+.\deE]*|:/gs) ?? [];
  const isRefused = (token) => {
    if (token === ':') return false;
    if (token[0] === '"') return !JSON.parse(token).isWellFormed();
    return /^-?[1-9]\d*$/.test(token) ? String(Number(token)) !== token : !Number.isFinite(Number(token));
  };
  const members = (item) =>
    Object.values(item && typeof item === 'object' ? item : []).reduce(
      (sum, child) => sum + members(child) + !Array.isArray(item),
      0,
    );
  const hasDuplicate = members(value) !== tokens.filter((token) => token === ':').length;
  return hasDuplicate || tokens.some(isRefused) ? undefined : canonicalize(value);
}

withPublicVectors(test)('the RFC 8785 sample files', () => {
  const names = readdirSync(`${publicVectors}/jcs/input`);
  assert.is(names.length, 6);
  for (const name of names) {
    const expected = readFileSync(`${publicVectors}/jcs/output/${name}`, 'utf8');
    assert.is(canonicalText(readFileSync(`${publicVectors}/jcs/input/${name}`)), expected, name);
  }
});

test('the forms on which languages disagree', () => {
  assert.is(
    canonicalText('[1E-7, 0.0000001, 0.000001, 1e21, 1e20, -0]'),
    '[1e-7,1e-7,0.000001,1e+21,100000000000000000000,0]',
  );
  assert.is(canonicalText('{"\ufffd":1,"\u{10000}":2}'), '{"\u{10000}":2,"\ufffd":1}');
  assert.is(canonicalText('{"\u00e9":1,"e\u0301":2}'), '{"e\u0301":2,"\u00e9":1}');
});

test('every spelling of a value gives what the canonicalize package gives', () => {
  const random = seeded(1);
  for (let i = 0; i < 4000; i++) {
    const value = randomValue(random);
    const text = spell(random, value, random.pick([0, 0.003, 0.03, 0.5]));
    assert.is(canonicalText(text), canonicalize(value), text);
  }
});

test('every code unit escaped, in either case', () => {
  for (let unit = 0; unit < 0x10000; unit += unit < 0x900 ? 1 : 61) {
    const hex = unit.toString(16).padStart(4, '0');
    const character = String.fromCharCode(unit);
    const expected = character.isWellFormed() ? JSON.stringify(character) : undefined;
    for (const digits of [hex, hex.toUpperCase()]) assert.is(attempt(`"\\u${digits}"`).text, expected, digits);
  }
});

test('every byte in every place of the grammar', () => {
  const places = [
    '@',
    '@1',
    '1@',
    '1@1',
    '-@',
    '1.@',
    '1e@',
    '1e@1',
    '"@"',
    '"\\@"',
    '"\\u00@0"',
    '"\\u@000"',
    '[1@2]',
    '{"a"@1}',
    'tru@',
    '@alse',
  ];
  for (const place of places) {
    for (let byte = 0; byte < 256; byte++) {
      const bytes = Buffer.from(
        place.replace('@', () => String.fromCharCode(byte)),
        'latin1',
      );
      assert.is(attempt(bytes).text, reference(bytes), `${place} with ${byte}`);
    }
  }
});

test('UTF-8 is judged as TextDecoder judges it, on either side of a vector boundary', () => {
  const leads = [
    0x7f, 0x80, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xec, 0xed, 0xee, 0xef, 0xf0, 0xf1, 0xf3, 0xf4, 0xf5, 0xff,
  ];
  const seconds = [0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2];
  const rests = [[], [0x80], [0xbf, 0x80], [0x80, 0x80, 0x80], [0x41, 0x80], [0x80, 0xc2]];
  for (const sequence of leads.flatMap((lead) =>
    seconds.flatMap((second) => rests.map((rest) => [lead, second, ...rest])),
  )) {
    for (let padding = 11; padding < 16; padding++) {
      const bytes = Buffer.from([0x22, ...Array(padding).fill(0x61), ...sequence, 0x22]);
      assert.is(attempt(bytes).text, reference(bytes), bytes.toString('hex'));
    }
  }
});

test('a damaged text is accepted exactly when the reference accepts it, and the result is a fixed point', () => {
  const random = seeded(2);
  const pieces = [...'{}[]",:\\-+.e0 \0', '\\u', '\\ud83d', '\\udc00', 'null', '"":0,', 'e400', '99999999999999999'];
  let accepted = 0;
  for (let i = 0; i < 2500; i++) {
    const original = Buffer.from(spell(random, randomValue(random, 2), random.pick([0, 0.1])));
    for (let j = 0; j < 8; j++) {
      const at = random.below(original.length);
      const from = random.below(original.length);
      const insert = random.pick([
        Buffer.from(random.pick(pieces)),
        random.bytes(random.below(2)),
        original.subarray(from, from + random.below(20)),
      ]);
      const bytes = Buffer.concat([
        original.subarray(0, at),
        insert,
        original.subarray(at + random.pick([0, 0, 1, 3, 1e6])),
      ]);
      const { text } = attempt(bytes);
      assert.is(text, reference(bytes), bytes.toString('hex'));
      if (text === undefined) continue;
      assert.is(canonicalText(text), text);
      accepted++;
    }
  }
  assert.ok(accepted > 2000 && accepted < 18_000, `${accepted} accepted`);
});

test('a refusal names the problem and its place, and quotes nothing', () => {
  for (const [input, refusal] of [
    ['', 'the text is not valid JSON (at byte 0)'],
    ['{"secret":1,}', 'the text is not valid JSON (at byte 12)'],
    ['[1] 2', 'the text is not valid JSON (at byte 4)'],
    ['"a long secret with no end', 'the text is not valid JSON (at byte 26)'],
    ['\ufeff{}', 'the text starts with a byte-order mark (at byte 0)'],
    [Uint8Array.of(0x22, 0x61, 0xff, 0x22), 'the text is not valid UTF-8 (at byte 2)'],
    ['[{"a":1,"b":2,"\\u0061":3}]', 'an object has a duplicate key (at byte 1)'],
    ['"a\\ud800\\u0041"', 'a string has a lone surrogate (at byte 2)'],
    ['"\\udc00\\udc00"', 'a string has a lone surrogate (at byte 1)'],
    ['[0,1e400]', 'a number is too large for a double (at byte 3)'],
    ['[9007199254740993]', 'the digits of an integer would change; write it as a string (at byte 1)'],
  ]) {
    assert.equal(attempt(input), { refusal });
  }
});

test('a duplicate key is found wherever the two are', () => {
  for (let size = 2; size <= 20; size++) {
    for (let first = 0; first < size; first++) {
      for (let second = first + 1; second < size; second++) {
        const members = Array.from({ length: size }, (_, i) => `"k${((i === second ? first : i) * 7) % 23}":0`);
        assert.match(attempt(`{${members}}`).refusal, 'duplicate key');
      }
    }
  }
});

test.run();
