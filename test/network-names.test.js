import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { normalEmail, normalHost } from '../dist/hosts/node/network-names.js';

const SPELLINGS = {
  'example.com': ['EXAMPLE.com', 'example.com.', 'ｅｘａｍｐｌｅ。com', 'exam\u00adple.com'],
  'xn--bcher-kva.example': ['bücher.example', 'BU\u0308CHER.example'],
  '_dmarc.a-b.example': [],
  '192.0.2.1': [
    '3221225985',
    '0xc0000201',
    '0300.0.2.1',
    '192.0.513',
    '192.0.2.1.',
    '[::ffff:192.0.2.1]',
    '::FFFF:c000:201',
  ],
  '[2001:db8::1]': ['2001:DB8:0:0:0:0:0:1', '[2001:0db8::0001]'],
};

for (const [normal, others] of Object.entries(SPELLINGS)) {
  test(`every spelling of ${normal} has that normal form`, () => {
    for (const spelling of [normal, ...others]) assert.is(normalHost(spelling), normal, spelling);
  });
}

test('anything more or less than a host has no normal form', () => {
  const texts = [
    ...['', '.', '.example.com', 'a..example', 'example.com..', '*.example.com', 'a,b.example', 'a$b.example'],
    ...['example.com:80', 'example.com:', '[2001:db8::1]:80', 'user@example.com', 'http://example.com'],
    ...['example.com/', 'example.com\\a', 'example.com?', 'example.com#', 'ex%61mple.com', 'example.com／a'],
    ...[' example.com', 'exam\tple.com', 'example.com\n', 'example.com\0', '[2001:db8::1%eth0]', '[2001:db8::1'],
    ...['192.0.2.256', '1.2.3.4.5', '[example.com]', ':', '\ud800.example'],
  ];
  for (const text of texts) assert.is(normalHost(text), undefined, JSON.stringify(text));
});

test('a host has at most 253 characters, not counting a trailing dot', () => {
  const longest = `${'a.'.repeat(126)}a`;
  assert.is(normalHost(`${longest}.`), longest);
  assert.is(normalHost(`${longest}a`), undefined);
});

test('an address keeps its local part and gets a normal domain', () => {
  assert.is(normalEmail("Ana.O'Neil+x=y_z-1@BÜCHER.example."), "Ana.O'Neil+x=y_z-1@xn--bcher-kva.example");
});

test('anything but one plain address has no normal form', () => {
  const texts = [
    ...['', 'ana', '@example.com', 'ana@', 'a@b@example.com', 'a@x.example,b@example.com', 'a,b@example.com'],
    ...['Ana <ana@example.com>', '"ana"@example.com', 'ana(x)@example.com', 'a%x.example@example.com'],
    ...['x!ana@example.com', 'ána@example.com', 'ana@example.com\n', 'ana@example.com:25', ' ana@example.com'],
  ];
  for (const text of texts) assert.is(normalEmail(text), undefined, JSON.stringify(text));
});

test.run();
