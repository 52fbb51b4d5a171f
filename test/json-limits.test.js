import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { attempt, canonicalText, core } from './support/json-core.js';

const MAX_BYTES = 64 << 20;

/** An array of `element` that fills the limit. It starts with a space, so that it has to be rewritten. */
function largestArray(element) {
  const count = Math.floor((MAX_BYTES - 2) / (element.length + 1));
  const bytes = Buffer.alloc(2 + count * (element.length + 1));
  bytes.write('[ ');
  bytes.fill(`${element},`, 2).write(']', bytes.length - 1);
  return { bytes, count };
}

test('64 nested containers pass and 65 do not', () => {
  for (const [open, close] of [
    ['[', ']'],
    ['{"a":', '}'],
  ]) {
    const nested = (depth) => `${open.repeat(depth)}0${close.repeat(depth)}`;
    assert.is(canonicalText(nested(64)), nested(64));
    const refusal = `the nesting is deeper than the limit of 64 (at byte ${64 * open.length})`;
    for (const depth of [65, 1_000_000]) assert.is(attempt(nested(depth)).refusal, refusal);
  }
});

test('64 MiB pass and one more byte does not', () => {
  const string = (length) => Buffer.alloc(length, '"').fill('a', 1, length - 1);
  assert.is(core.run('canonicalize', string(MAX_BYTES))[0].length, MAX_BYTES);
  assert.match(attempt(string(MAX_BYTES + 1)).refusal, 'the limit of 64 MiB');
});

test('the text with the largest tree fits in memory', () => {
  // As a string, since the host then sets aside three bytes for each character.
  const { bytes } = largestArray(`${'['.repeat(63)}${']'.repeat(63)}`);
  assert.is(core.run('canonicalize', bytes.toString())[0].length, bytes.length - 1);
});

test('the text with the largest canonical form fits in memory', () => {
  const { bytes, count } = largestArray('1e20');
  assert.is(core.run('canonicalize', bytes.toString())[0].length, 1 + 22 * count);
});

test('a huge object is sorted in good time, whatever the order of its keys', () => {
  const size = 200_000;
  const member = (index) => `"a shared prefix ${1_000_000 + index}":0`;
  const object = (order) => `{${Array.from({ length: size }, (_, i) => member(order(i)))}}`;
  const sorted = object((i) => i);
  for (const order of [(i) => size - 1 - i, (i) => (i + 1) % size, (i) => (i * 7919) % size]) {
    const text = object(order);
    const started = performance.now();
    assert.ok(canonicalText(text) === sorted);
    // A quadratic sort would take minutes.
    assert.ok(performance.now() - started < 10_000);
  }
});

test.run();
