import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

test('the demo shows each verdict, with what really happened to its files', () => {
  const screen = execFileSync(process.execPath, [join(ROOT, 'examples/demo.js')], { encoding: 'utf8' });
  const expected = [
    /refund 120 +completed .*\[120\]/,
    /refund 9000.* denied .*\[120\]/,
    /flagged email said +quarantined .*still there/,
    /own log +quarantined .*still there/,
    /after `forewrit approve` +completed .*\[120, 2500\]/,
    /once more +pending .*\[120, 2500\]/,
    /withdraw 250 +pending .* 1000$/m,
    /two approvals +completed .* 750$/m,
    /replay of those approvals +denied +approval_nonce_or_action_replayed; .* 750$/m,
    /edited to 700 +denied +action_plan_not_this_request; .* 750$/m,
    /account changed +denied +mutable_state_drift.* 755$/m,
    /verify` +intact .* complete/,
    /rewritten +tampering .*line \d+/,
  ];
  for (const line of expected) assert.match(screen, line);
  assert.ok(screen.split('\n').length <= 30);
});

test('every link in the docs leads to a file, and the README lists every page', () => {
  const pages = readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`);
  for (const page of ['README.md', ...pages]) {
    for (const [, target] of readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert.ok(existsSync(join(ROOT, dirname(page), target)), `${page} links to ${target}`);
    }
  }
  for (const page of pages) assert.match(readFileSync(join(ROOT, 'README.md'), 'utf8'), `](${page})`);
});

test.run();
