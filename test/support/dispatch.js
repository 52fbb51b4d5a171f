// The example's bank around a real deployment, with hooks between its servers and its ledger.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openDispatcher } from '../../dist/hosts/node/dispatch/index.js';
import { Bank } from '../../examples/dispatch/bank.js';
import { makeCertificates } from '../../examples/dispatch/certificates.js';
import { hasProgram, needing } from './needs.js';
import { eventually, freshFolder, Project } from './project.js';

export const withOpenssl = (test) => needing(test, 'openssl', hasProgram('openssl'));
export const withRedis = (test) =>
  needing(test, 'redis-server and openssl', hasProgram('redis-server') && hasProgram('openssl'));

export async function openBank() {
  const project = Project.create();
  const bank = new Bank(project.dir, makeCertificates(project.path('certificates')));
  const world = { project, bank, calls: [], hooks: {}, skew: 0 };
  const hooked = (name) => async (first, second) => {
    const step = name === 'observe' ? second.phase : name;
    world.calls.push(step);
    const proceed = () => bank.ledger[name](first, second);
    return world.hooks[step] ? world.hooks[step](proceed) : proceed();
  };
  await bank.start({ observe: hooked('observe'), execute: hooked('execute'), onError() {} });
  world.dispatcher = await openDispatcher({
    dir: project.dir,
    ports(usual) {
      world.ports = { ...usual, clock: { now: () => Date.now() + world.skew } };
      return world.ports;
    },
  });
  bank.nonces = world.dispatcher.nonces;
  let count = 0;
  /** A fresh account with 1,000 cents, whose name is also the request's. */
  world.account = () => {
    const id = `account-${++count}`;
    bank.ledger.open(id, 1000);
    return id;
  };
  world.request = async (...terms) => {
    const id = world.account();
    Object.assign(world, { calls: [], hooks: {}, skew: 0 });
    world.bundle = await bank.request(id, id, 100, ...terms.map((term) => term(id)));
    return id;
  };
  world.cents = (id) => bank.ledger.read(id).account.cents;
  world.close = async () => {
    await world.dispatcher.close();
    bank.stop();
  };
  return world;
}

/** A real server on a socket of its own, set up to forget nothing unless `more` says otherwise. */
export async function startRedis(more = [], dir = freshFolder()) {
  const socket = join(dir, `${process.hrtime.bigint()}.sock`);
  const settings = [
    '--port',
    '0',
    '--unixsocket',
    socket,
    '--dir',
    dir,
    '--appendonly',
    'yes',
    '--appendfsync',
    'always',
  ];
  const server = spawn('redis-server', [...settings, ...more], { stdio: 'ignore' });
  const exited = once(server, 'exit');
  const kill = () => server.kill('SIGKILL');
  process.on('exit', kill);
  await eventually(() => existsSync(socket));
  return { socket, dir, stop: () => kill() && exited };
}
