// A warm dispatch with two approvals over loopback mutual TLS, against the work that no dispatcher can avoid.
// The provider answers from memory, and in both cases signs its three replies.
import { generateKeyPairSync, sign, verify } from 'node:crypto';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { Agent, createServer, request } from 'node:https';
import { digestOf } from '../../dist/hosts/node/dispatch/index.js';
import { openBank } from '../support/dispatch.js';
import { median } from './measure.js';

const WARM_UP = 40;
const ROUNDS = 60;
/** Three control documents, the decision, its replay, six artifacts, three replies, and our two own signatures. */
const P256_CHECKS = 16;
/** Two commits of the log. */
const SEALS = 2;
/** The attempt's beginning and ending, the nonce, two commits, and the decision with its signature. */
const FLUSHES = { files: 2 + 1 + 2 * 2 + 2, folders: 2 + 1 + 2 + 1 };

async function openYardstick({ bank, project }) {
  const message = Buffer.alloc(700, 1);
  const p256 = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const ed25519 = generateKeyPairSync('ed25519');
  const signatures = [sign('sha256', message, p256.privateKey), sign(null, message, ed25519.privateKey)];
  const server = createServer({ ...bank.certificates.server, requestCert: true }, (incoming, response) =>
    incoming.resume().on('end', () => {
      response
        .setHeader('Aidefend-Signature', sign('sha256', message, p256.privateKey).toString('base64'))
        .end(message);
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const agent = new Agent({ ...bank.certificates.client, keepAlive: true, minVersion: 'TLSv1.3' });
  const target = { host: '127.0.0.1', port: server.address().port, method: 'POST', agent };
  const roundTrip = () =>
    new Promise((resolve) => request(target, (reply) => reply.resume().on('end', resolve)).end(message));
  const [file, folder] = await Promise.all([open(project.path('yardstick'), 'a'), open(project.dir, 'r')]);
  return {
    async work() {
      for (let i = 0; i < P256_CHECKS; i++) verify('sha256', message, p256.publicKey, signatures[0]);
      for (let i = 0; i < SEALS; i++) verify(null, message, ed25519.publicKey, signatures[1]);
      for (let i = 0; i < FLUSHES.files; i++) await file.write(message).then(() => file.sync());
      for (let i = 0; i < FLUSHES.folders; i++) await folder.sync();
      for (let i = 0; i < 3; i++) await roundTrip();
    },
    async close() {
      server.close().closeAllConnections();
      await Promise.all([file.close(), folder.close()]);
    },
  };
}

async function millisecondsOf(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function run() {
  const world = await openBank();
  const yardstick = await openYardstick(world);
  const [before, after] = [1000, 900].map((cents, at) => ({ version: `v${at + 1}`, stateSha256: digestOf({ cents }) }));
  const times = [[], []];
  try {
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      const id = await world.request();
      world.hooks = { pre: () => before, execute: () => ({ effectId: id }), post: () => after };
      const dispatchOnce = async () => {
        const { outcome, reasonCode, unrecorded } = await world.dispatcher.dispatch(id);
        if (outcome !== 'PASS' || unrecorded.length > 0) throw new Error(`${reasonCode} ${unrecorded}`);
      };
      times[0].push(await millisecondsOf(dispatchOnce));
      times[1].push(await millisecondsOf(yardstick.work));
    }
  } finally {
    await Promise.all([yardstick.close(), world.close()]);
  }
  const [ours, floor] = times.map((all) => median(all.slice(WARM_UP)));
  const work = 'Dispatch with two approvals over mutual TLS';
  return [{ work, ours, yardstick: floor, unit: 'ms', ratio: ours / floor, target: 2, atMost: true }];
}
