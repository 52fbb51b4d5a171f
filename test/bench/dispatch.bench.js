// A warm dispatch with two approvals over loopback mutual TLS, against the work that no dispatcher can avoid.
// Both sides send the same three messages to the same provider, which answers from memory.
import { generateKeyPairSync, sign, verify } from 'node:crypto';
import { open } from 'node:fs/promises';
import { Agent, request } from 'node:https';
import { digestOf } from '../../dist/hosts/node/dispatch/index.js';
import { openBank } from '../support/dispatch.js';
import { median } from './measure.js';

const WARM_UP = 40;
const ROUNDS = 60;
/** The decision, its replay, six artifacts, three replies and our two own signatures. The control documents' are known. */
const P256_CHECKS = 13;
/** Two commits of the log. */
const SEALS = 2;
/** The attempt's beginning and ending, the nonce, two commits, and the decision with its signature. */
const FLUSHES = { files: 2 + 1 + 2 * 2 + 2, folders: 2 + 1 + 2 + 1 };

/** What a dispatch sends, and where. */
async function exchangesOf(world, dispatchOnce) {
  const exchanges = [];
  const { routes } = world.ports;
  world.ports.routes = (provider, name) => {
    const route = routes(provider, name);
    const noting =
      (step, url) =>
      (message, ...rest) => {
        exchanges.push({ url, ...message });
        return route[step](message, ...rest);
      };
    return { observe: noting('observe', provider.observer_url), execute: noting('execute', provider.executor_url) };
  };
  await dispatchOnce();
  world.ports.routes = routes;
  return exchanges;
}

async function openYardstick({ bank, project }, exchanges) {
  const message = Buffer.alloc(700, 1);
  const p256 = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const ed25519 = generateKeyPairSync('ed25519');
  const signatures = [sign('sha256', message, p256.privateKey), sign(null, message, ed25519.privateKey)];
  const agent = new Agent({ ...bank.certificates.client, keepAlive: true, minVersion: 'TLSv1.3' });
  const roundTrip = ({ url, headers, body }) =>
    new Promise((resolve, reject) =>
      request(url, { method: 'POST', agent, headers }, (reply) =>
        reply.resume().on('end', reply.statusCode === 200 ? resolve : () => reject(new Error(reply.statusMessage))),
      ).end(body),
    );
  const [file, folder] = await Promise.all([open(project.path('yardstick'), 'a'), open(project.dir, 'r')]);
  return {
    async work() {
      for (let i = 0; i < P256_CHECKS; i++) verify('sha256', message, p256.publicKey, signatures[0]);
      for (let i = 0; i < SEALS; i++) verify(null, message, ed25519.publicKey, signatures[1]);
      for (let i = 0; i < FLUSHES.files; i++) await file.write(message).then(() => file.sync());
      for (let i = 0; i < FLUSHES.folders; i++) await folder.sync();
      for (const exchange of exchanges) await roundTrip(exchange);
    },
    close: () => Promise.all([file.close(), folder.close()]),
  };
}

async function millisecondsOf(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Leaves a bundle in the inbox, and gives the function that dispatches it. */
async function prepareDispatch(world) {
  const [before, after] = [1000, 900].map((cents, at) => ({ version: `v${at + 1}`, stateSha256: digestOf({ cents }) }));
  const id = await world.request();
  world.hooks = { pre: () => before, execute: () => ({ effectId: id }), post: () => after };
  return async () => {
    const { outcome, reasonCode, unrecorded } = await world.dispatcher.dispatch(id);
    if (outcome !== 'PASS' || unrecorded.length > 0) throw new Error(`${reasonCode} ${unrecorded}`);
  };
}

export async function run() {
  const world = await openBank();
  const yardstick = await openYardstick(world, await exchangesOf(world, await prepareDispatch(world)));
  const times = [[], []];
  try {
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      times[0].push(await millisecondsOf(await prepareDispatch(world)));
      times[1].push(await millisecondsOf(yardstick.work));
    }
  } finally {
    await Promise.all([yardstick.close(), world.close()]);
  }
  const [ours, floor] = times.map((all) => median(all.slice(WARM_UP)));
  const work = 'Dispatch with two approvals over mutual TLS';
  return [{ work, ours, yardstick: floor, unit: 'ms', ratio: ours / floor, target: 2, atMost: true }];
}
