// The shipped worker and its deployment file, in real workerd.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createVerifier } from '../../dist/hosts/edge/index.js';
import { coreModule } from '../../dist/hosts/node/core-module.js';
import { smallLog, trusts } from '../../scripts/vectors/log.js';
import { textOf, trustFile } from '../../scripts/vectors/log-writer.js';
import { withWorkerd } from '../support/workerd.js';

const log = smallLog();
for (let commit = 0; commit < 12; commit++)
  log.roll().commit([{ event: 'revoke', detail: { pad: 'x'.repeat(200_000) } }]);
const text = textOf(log.lines);
const withCheckpoint = (note) => ({ 'forewrit-checkpoint': Buffer.from(note).toString('base64') });

async function* inChunks(content) {
  for (let at = 0; at < content.length; at += 10_000) yield Buffer.from(content.slice(at, at + 10_000));
}

const posting = (send, origin) => async (path, body, headers) => {
  const response = await send(new Request(origin + path, { method: 'POST', body, headers, duplex: 'half' }));
  return { status: response.status, ...(await response.json()) };
};

test('it judges posted proofs and streamed logs against its own trust file', () =>
  withWorkerd({ 'trust.json': JSON.stringify(trusts.plain) }, async (url) => {
    const post = posting(fetch, url);
    const [whole, cut, changed, proof, foreign] = await Promise.all([
      post('/log', inChunks(text), withCheckpoint(log.checkpoint())),
      post('/log?quick', textOf(log.lines.slice(0, -3)), withCheckpoint(log.checkpoint())),
      post('/log', inChunks(text.replace('"bot"', '"eve"').slice(0, 30_000))),
      post('/proof', JSON.stringify(log.proof(2))),
      post('/proof', JSON.stringify(smallLog(trustFile([{}], { root: 'stranger' })).proof(2))),
    ]);
    assert.equal([whole.status, whole.complete, whole.receipts, whole.quick], [200, true, 15, false]);
    assert.equal([cut.fault.code, cut.quick], ['LOG-TRUNCATED', true]);
    assert.equal([changed.intact, changed.fault.line], [false, 2]);
    assert.equal([proof.valid, proof.receipt.seq], [true, 2]);
    assert.equal([foreign.valid, foreign.receipt], [false, undefined]);
    assert.is((await post('/log')).intact, false);
    assert.is((await post('/log', '', withCheckpoint(log.checkpoint({ key: 'admin' })))).status, 400);
    assert.is((await post('/log', '', { 'forewrit-checkpoint': '!' })).status, 400);
    assert.is((await post('/other', '')).status, 404);
    assert.is((await fetch(`${url}/log`)).status, 405);
    assert.is((await post('/proof', inChunks(JSON.stringify(log.proof(2)).padEnd(2 ** 20)))).valid, true);
    assert.is((await post('/proof', inChunks(JSON.stringify(log.proof(2)).padEnd(2 ** 20 + 1)))).status, 413);
  }));

const inProcess = (options) =>
  posting(createVerifier({ module: coreModule(), trust: trusts.plain, ...options }).fetch, 'http://127.0.0.1');

test('a log may reach the limit, and not pass it, whether or not it says its length', async () => {
  assert.is((await inProcess({ maxLogBytes: text.length })('/log', inChunks(text))).intact, true);
  const post = inProcess({ maxLogBytes: text.length - 1 });
  assert.is((await post('/log', inChunks(text))).status, 413);
  assert.is((await post('/log', '', { 'content-length': text.length })).status, 413);
});

test('under a trust file without the pinned root it gives no verdict', async () => {
  const { status, error } = await inProcess({ root: '0'.repeat(64) })('/log', text);
  assert.equal([status, error.code], [500, 'ROOT-MISMATCH']);
});

test.run();
