import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');

/** A call that starts a line, and whose first argument is a name and second a function. */
const REGISTRATION = /^[\w)]+(?:\(test\))?\(\s*(['"])(.+?)\1,\s*(?:async )?\(/gm;

const namesIn = (source) => [...source.matchAll(REGISTRATION)].map(([, , name]) => name);

/** The rows of each table that is headed "Promise". */
function citations() {
  const tables = read('../docs/threat-model.md').match(/^\| Promise .*\n(?:\|.*\n)+/gm);
  const rows = tables.flatMap((table) => table.trimEnd().split('\n').slice(2));
  return rows.map((row) => {
    const [, promise, file, name] = row.split('|').map((cell) => cell.trim());
    return { promise, file: file.replaceAll('`', ''), name };
  });
}

test('every test that the threat model names exists', () => {
  const missing = citations().filter(
    ({ file, name }) => !file.endsWith('.test.js') || !namesIn(read(file)).includes(name),
  );
  assert.equal(missing, []);
});

test('the threat model has all seven promises', () => {
  const numbers = citations().flatMap(({ promise }) => /^(\d)\. /.exec(promise)?.[1] ?? []);
  assert.is(numbers.join(''), '1234567');
});

test('a test that is skipped or commented out does not count', () => {
  const source = ["test('runs', () => {});", "test.skip('skipped', () => {});", "// test('gone', () => {});"];
  assert.equal(namesIn(source.join('\n')), ['runs']);
});

test.run();
