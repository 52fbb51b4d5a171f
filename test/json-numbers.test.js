import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { attempt, canonicalText } from './support/json-core.js';
import { doubleOf, midpointAbove, numberFamilies } from './support/json-numbers.js';
import { publicVectors, withPublicVectors } from './support/needs.js';
import { seeded } from './support/random.js';

function agreesWithV8(texts) {
  const finite = texts.filter((text) => Number.isFinite(Number(text)));
  const printed = canonicalText(`[${finite}]`).slice(1, -1).split(',');
  assert.is(printed.length, finite.length);
  for (const [i, text] of finite.entries()) {
    if (printed[i] !== String(Number(text))) assert.is(printed[i], String(Number(text)), text.slice(0, 2000));
  }
  for (const text of texts) if (!Number.isFinite(Number(text))) assert.match(attempt(text).refusal, 'too large');
}

withPublicVectors(test)('the numbers of RFC 8785, appendix B', () => {
  const rows = JSON.parse(readFileSync(`${publicVectors}/jcs/numbers.json`, 'utf8'));
  assert.is(rows.length, 26);
  for (const { ieee, expected } of rows) {
    const value = doubleOf(BigInt(`0x${ieee}`));
    assert.is(attempt(value.toExponential(30)).text ?? null, expected, ieee);
    if (expected !== null) assert.is(canonicalText(expected), expected);
  }
});

for (const [name, generate] of Object.entries(numberFamilies)) {
  test(`agrees with V8 on ${name}`, () => {
    const random = seeded(8785);
    agreesWithV8(Array.from({ length: name.startsWith('midpoints') ? 5000 : 30_000 }, () => generate(random)));
  });
}

test('every power of two, its neighbours and the midpoints between them', () => {
  const texts = [];
  for (let field = 0n; field <= 2047n; field++) {
    for (const bits of [(field << 52n) - 1n, field << 52n, (field << 52n) + 1n]) {
      if (bits < 0n || !Number.isFinite(doubleOf(bits))) continue;
      texts.push(doubleOf(bits).toExponential(20), midpointAbove(bits).join('e'));
    }
  }
  agreesWithV8(texts);
});

test('every power of ten, from below the smallest double to above the largest', () => {
  const significands = [
    '1',
    '2.5',
    '9.99999999999999',
    '9.999999999999999',
    '9999999999999999999',
    '1.00000000000000000001',
  ];
  agreesWithV8(Array.from({ length: 700 }, (_, i) => significands.map((text) => `${text}e${i - 370}`)).flat());
});

test('the smallest subnormals', () => {
  agreesWithV8(Array.from({ length: 2000 }, (_, i) => doubleOf(BigInt(i)).toExponential(18)));
});

test('zero loses its sign, and what is too small becomes zero', () => {
  assert.is(canonicalText('[-0,-0.0,0e999999999999,-1e-400,1e-99999999999999999999]'), '[0,0,0,0,0]');
});

test('digits and exponent may cancel over any distance', () => {
  const zeros = '0'.repeat(1_000_000);
  assert.is(canonicalText(`[0.${zeros}15e1000001,15${zeros}e-1000001,1e${zeros}2]`), '[1.5,1.5,100]');
  assert.is(canonicalText(`9007199254740993.${zeros}`), '9007199254740992');
  assert.is(canonicalText(`9007199254740993.${zeros}1`), '9007199254740994');
});

test('overflow is refused however it is written', () => {
  const [largestMidpoint] = midpointAbove(0x7fefffffffffffffn);
  const nines = (count) => '9'.repeat(count);
  agreesWithV8(['1e400', '-1e400', '1e4294967297', `${largestMidpoint}.0`, `${largestMidpoint - 1n}.9`, nines(400)]);
  agreesWithV8([`${nines(308)}.5`, `${nines(309)}.5`, `${nines(209)}e99`, `${nines(210)}e99`, `${nines(310)}e-1`]);
});

test('a plain integer keeps its digits or is refused', () => {
  const random = seeded(53);
  const texts = ['9007199254740992', '9007199254740993', '-9007199254740993', '295147905179352825856'];
  texts.push(`1${'0'.repeat(20)}`, `1${'0'.repeat(21)}`);
  for (let i = 0; i < 3000; i++) {
    const text = String((BigInt(random.uint32()) * BigInt(random.uint32()) * 4096n) >> BigInt(random.below(30)));
    texts.push(text, BigInt(Number(text)).toString(), String(Number(text) % 1e21));
  }
  for (const text of texts) {
    const { text: printed, refusal } = attempt(text);
    if (String(Number(text)) === text) assert.is(printed, text);
    else assert.match(refusal, 'digits of an integer would change', text);
  }
  assert.is(canonicalText('[9007199254740993.0,9007199254740993e0]'), '[9007199254740992,9007199254740992]');
});

test.run();
