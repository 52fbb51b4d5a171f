// What `forewrit view` serves, and to whom.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BOT, forewrit, freshFolder, Project } from './support/project.js';
import { VIEWER, whileViewing } from './support/viewer.js';

const project = Project.create();

/** The path is sent as it is written, dots and all. */
async function ask(url, path, options = {}) {
  const { hostname, port } = new URL(url);
  const [response] = await once(request({ hostname, port, path, ...options }).end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test.before(async () => {
  const gate = await project.open();
  await gate.call('pay', { amount: 5, to: 'a private account' }, BOT);
  await gate.close();
});

test('it serves the log to the holder of the address, and nothing else to anyone', async () => {
  const exitCode = await whileViewing(project, async (url) => {
    assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/);
    const base = new URL(url).pathname;
    const statusOf = async (path, options) => (await ask(url, path, options)).status;
    const range = (name, start = 0, end = 1e6) => `${base}segment?${new URLSearchParams({ name, start, end })}`;

    const page = await ask(url, base);
    assert.match(page.body, /default-src 'none'.*connect-src 'self'/);
    assert.is(page.headers['referrer-policy'], 'no-referrer');
    const { trust, segments, known } = JSON.parse((await ask(url, `${base}listing`)).body);
    assert.equal(JSON.parse(trust), project.trust);
    assert.is(known[0].size, project.receipts().length);
    assert.equal(
      segments.map(({ name }) => basename(name)),
      project.files().map((file) => basename(file)),
    );
    const [{ name }] = segments;
    const log = readFileSync(project.files()[0], 'utf8');
    assert.is((await ask(url, range(name))).body, log);
    assert.is((await ask(url, range(name, 5, 20))).body, log.slice(5, 20));

    for (const path of ['/', '/listing', `/${'A'.repeat(32)}/listing`, `${base.slice(0, -2)}/listing`]) {
      assert.is(await statusOf(path), 403, path);
    }
    for (const host of ['example.test', '127.0.0.1.example.test', 'example.test:80']) {
      assert.is(await statusOf(`${base}listing`, { headers: { host } }), 403, host);
    }
    assert.is(await statusOf(`${base}listing`, { method: 'POST' }), 405);
    const [caseFile] = project.files('cases');
    const secrets = [
      caseFile,
      `.forewrit/cases/${basename(caseFile)}`,
      `${name}/../../trust.json`,
      project.keyFile('root'),
    ];
    for (const secret of secrets) {
      assert.is(await statusOf(range(secret)), 404, secret);
      assert.is(await statusOf(`${base}../${secret}`), 404, secret);
    }
    for (const [start, end] of [
      [-1, 5],
      [9, 3],
      ['x', 5],
      [0.5, 5],
    ])
      assert.is(await statusOf(range(name, start, end)), 400);

    const taken = project.cli('view', '--port', new URL(url).port);
    assert.is(taken.status, 2);
    assert.match(taken.stderr, 'Choose another');
  });
  assert.is(exitCode, 0);
});

test('it says why it cannot start', () => {
  assert.match(forewrit(['view'], { cwd: freshFolder() }).stderr, 'forewrit init');
  assert.match(project.cli('view', '--port', '70000').stderr, '0 to 65535');
});

test('--out writes the page with the same core inside, and replaces nothing', () => {
  project.must('view', '--out', 'viewer.html');
  const page = readFileSync(project.path('viewer.html'), 'utf8');
  assert.is(page, readFileSync(new URL(VIEWER), 'utf8'));
  assert.ok(page.includes(readFileSync(new URL('core.wasm', VIEWER), 'base64')));
  assert.match(project.cli('view', '--out', 'forewrit.yaml').stderr, 'exists already');
});

test.run();
