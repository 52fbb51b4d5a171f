import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Redis } from 'iovalkey';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { valkeyNonces } from '../dist/hosts/node/valkey/index.js';
import { makeCertificates } from '../examples/dispatch/certificates.js';
import { nonceContract } from './contracts/index.js';
import { startRedis, withRedis } from './support/dispatch.js';
import { eventually, freshFolder } from './support/project.js';

const check = withRedis(test);
const claim = (store, nonce) => store.claim([nonce], Date.now() + 60_000, Date.now()).catch((error) => error.code);

let shared;
let prefixes = 0;
test.after(() => shared?.stop());

nonceContract(check, 'Redis', async () => {
  shared ??= await startRedis();
  const options = { socket: shared.socket, prefix: `${prefixes++}:` };
  const connect = () => {
    const nonces = valkeyNonces(options);
    return { nonces, close: nonces.close, sibling: connect };
  };
  return connect();
});

check('refuses a server that would forget, even if it is changed later', async () => {
  const { socket, stop } = await startRedis();
  const [store, admin] = [valkeyNonces({ socket }), new Redis({ path: socket })];
  const settings = [
    ['appendfsync', 'everysec', 'always'],
    ['maxmemory-policy', 'volatile-lru', 'noeviction'],
    ['no-appendfsync-on-rewrite', 'yes', 'no'],
    ['appendonly', 'no', 'yes'],
  ];
  try {
    for (const [name, bad, good] of settings) {
      assert.is(await claim(store, name), true);
      await admin.config('SET', name, bad);
      assert.is(await claim(store, 'refused'), 'VALKEY-FORGETFUL', name);
      await admin.config('SET', name, good);
    }
    assert.is(await admin.exists('refused'), 0);
    assert.ok((await admin.pttl('appendfsync')) > 60_000);
  } finally {
    store.close();
    admin.disconnect();
    await stop();
  }
});

check('over TLS, a claim outlives a killed server, and the store connects again', async () => {
  const folder = freshFolder();
  const { client } = makeCertificates(folder);
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const files = ['--tls-cert-file', 'server.pem', '--tls-key-file', 'server.key', '--tls-ca-cert-file', 'ca.pem'];
  const tls = [
    '--bind',
    '127.0.0.1',
    '--tls-port',
    String(port),
    ...files.map((word, at) => (at % 2 ? join(folder, word) : word)),
  ];
  const store = valkeyNonces({ host: '127.0.0.1', port, tls: client });
  const mistrustful = valkeyNonces({
    host: '127.0.0.1',
    port,
    tls: { ...client, ca: makeCertificates(freshFolder()).client.ca },
  });
  let server = await startRedis(tls, folder);
  try {
    assert.is(await claim(store, 'a'), true);
    assert.is(await claim(mistrustful, 'b'), 'VALKEY-UNREACHABLE');
    await server.stop();
    await eventually(async () => (await claim(store, 'b')) === 'VALKEY-UNREACHABLE');
    server = await startRedis(tls, folder);
    assert.equal([await claim(store, 'a'), await claim(store, 'b')], [false, true]);
  } finally {
    store.close();
    await server.stop();
  }
});

test('has no default address, and no plain TCP', () => {
  for (const options of [{}, { socket: '' }, { host: '127.0.0.1', port: 1 }])
    assert.throws(() => valkeyNonces(options), /give either/);
});

test.run();
