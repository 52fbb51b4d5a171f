// Every file of vectors/, through every host, from the same .wasm.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { nodePlatform } from '../../dist/hosts/node/platform.js';
import * as library from '../../dist/hosts/node/verify.js';
import { checkWithNoble } from '../../dist/hosts/portable/signatures-noble.js';
import { verifierOn } from '../../dist/hosts/portable/verifier.js';
import { needing } from '../support/needs.js';
import { runVectors } from '../support/run-vectors.js';
import { allVectors } from '../support/vectors.js';
import { withWorkerd } from '../support/workerd.js';

const CHROMIUM = '/usr/bin/chromium';
const root = fileURLToPath(new URL('../..', import.meta.url));
const wasm = readFileSync(`${root}dist/core.wasm`);
const vectors = allVectors();
const inNode = runVectors(vectors, library, nodePlatform());

/** For a browser, so that an import of anything of Node's fails it. */
async function bundle(contents, options) {
  const shared = { bundle: true, format: 'esm', platform: 'browser', write: false };
  return (await build({ stdin: { contents, resolveDir: root }, ...shared, ...options })).outputFiles[0].text;
}

const harness = (entry) => `
  import * as library from './dist/hosts/${entry}.js';
  import { checkPortably } from './dist/hosts/portable/signatures.js';
  import { runVectors } from './test/support/run-vectors.js';
  const run = (vectors, module) => runVectors(vectors, library, { module, check: checkPortably });`;

async function assertSameAsNode(results) {
  const expected = await inNode;
  assert.is(results.length, expected.length);
  for (const [index, { name, found }] of expected.entries()) assert.equal(results[index].found, found, name);
}

test('Node gives the stated verdict of every vector', async () => {
  const results = await inNode;
  const wrong = results.filter(({ found, expected }) => {
    try {
      return assert.equal(found, expected);
    } catch {
      return true;
    }
  });
  assert.equal(wrong, []);
  assert.equal([...new Set(results.map(({ name }) => name.split(':')[0]))], Object.keys(vectors));
});

test('so does the noble fallback', async () => {
  const platform = { module: nodePlatform().module, check: checkWithNoble };
  await assertSameAsNode(
    await runVectors(
      vectors,
      verifierOn(() => platform),
      platform,
    ),
  );
});

test('so does workerd', async () => {
  const wasmModule = {
    name: 'wasm as a module',
    setup: (bundler) => bundler.onResolve({ filter: /\.wasm$/ }, () => ({ path: './core.wasm', external: true })),
  };
  const source = `${harness('edge/verify')}
    import module from './core.wasm';
    export default { fetch: async (request) => Response.json(await run(await request.json(), module)) };`;
  const files = { 'worker.js': await bundle(source, { plugins: [wasmModule] }), 'trust.json': '{}' };
  const post = async (url) => (await fetch(url, { method: 'POST', body: JSON.stringify(vectors) })).json();
  await assertSameAsNode(await withWorkerd(files, post));
});

needing(
  test,
  'Chromium',
  existsSync(CHROMIUM),
)('so does Chromium', async () => {
  const source = `${harness('browser/library')}
    const read = async (path) => (await fetch(path)).arrayBuffer();
    const vectors = await (await fetch('/vectors')).json();
    export const results = await run(vectors, await WebAssembly.compile(await read('/core.wasm')));`;
  const served = {
    '/': ['text/html', '<!doctype html><title>vectors</title>'],
    '/hosts/browser/run.js': ['text/javascript', await bundle(source)],
    '/core.wasm': ['application/wasm', wasm],
    '/vectors': ['application/json', JSON.stringify(vectors)],
  };
  const server = createServer(({ url }, response) => {
    const [type, body] = served[url] ?? ['text/plain'];
    response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await assertSameAsNode(await page.evaluate(async () => (await import('/hosts/browser/run.js')).results));
  } finally {
    await browser.close();
    server.close();
  }
});

test('forewrit/verify, with its .wasm and noble, is under 60 KB gzipped', async () => {
  const script = await bundle(`export * from './dist/hosts/browser/library.js';`, { minify: true });
  const size = gzipSync(script, { level: 9 }).length + gzipSync(wasm, { level: 9 }).length;
  assert.ok(size < 60_000, `it is ${size} bytes`);
});

test.run();
