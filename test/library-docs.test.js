// Runs the examples of docs/library.md and docs/keys.md, in the order of each page.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { blocks, Reader } from './support/manual.js';

test('each example of the library prints what its comments say', () => {
  const project = new Reader();
  project.must('init', '--dev');
  project.publish(`${readFileSync(project.path('forewrit.yaml'), 'utf8')}  ${blocks('library', 'yaml')[0]}`);
  project.env.APPROVER_KEY_FILE = project.keyFile('approver');
  for (const code of blocks('library', 'js')) {
    const promised = [...code.matchAll(/console\.log.* \/\/ (.*\n)/g)].map(([, line]) => line);
    assert.ok(promised.length > 0);
    assert.is(project.runModule(code), promised.join(''));
  }
});

test("the examples of keys and releases run with people's keys that are kept elsewhere", () => {
  const project = new Reader();
  project.env.FOREWRIT_PASSPHRASE = 'a long passphrase';
  const [makeKeys, ...scripts] = blocks('keys', 'sh');
  const [ROOT_KEY, ADMIN_KEY, APPROVER_KEY] = project.runScript(makeKeys).match(/^[0-9a-f]{64}$/gm);
  Object.assign(project.env, { ROOT_KEY, ADMIN_KEY, APPROVER_KEY });
  for (const script of scripts) project.runScript(script);
  assert.is(project.trust.authorizations.at(-1).body.payload.root, ROOT_KEY);
  assert.ok(project.must('verify', '--json').json.complete);
});

test.run();
