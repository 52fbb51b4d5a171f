// A receipt key that only a real ssh-agent holds.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseSshPublicKey, sshAgentSigners } from '../dist/hosts/node/signers/ssh-agent.js';
import { signerContract } from './contracts/index.js';
import { Machine } from './support/fleet.js';
import { hasProgram, needing } from './support/needs.js';
import { BOT, eventually, freshFolder } from './support/project.js';
import { seeded } from './support/random.js';
import { rejection } from './support/rejection.js';

const agentTest = needing(test, "OpenSSH's ssh-agent", hasProgram('ssh-agent'));
const PATIENT_MS = 30_000;
const agents = [];

class Agent {
  folder = freshFolder();
  socket = join(this.folder, 'socket');

  async start() {
    agents.push(this);
    this.process = spawn('ssh-agent', ['-D', '-a', this.socket], { stdio: 'ignore' });
    await eventually(() => sshAgentSigners(this.socket).catch(() => false));
    return this;
  }

  async stop() {
    if (this.process.kill()) await once(this.process, 'exit');
  }

  sshAdd = (...args) =>
    execFileSync('ssh-add', args, { env: { ...process.env, SSH_AUTH_SOCK: this.socket }, stdio: 'ignore' });

  /** Gives its public key, if it is an Ed25519 one. */
  load(name, type = 'ed25519') {
    const file = join(this.folder, name);
    if (!existsSync(file)) execFileSync('ssh-keygen', ['-q', '-t', type, '-N', '', '-C', name, '-f', file]);
    this.sshAdd(file);
    return parseSshPublicKey(readFileSync(`${file}.pub`, 'utf8'));
  }
}

test.after.each(() => Promise.all(agents.splice(0).map((agent) => agent.stop())));

const pay = async (gate) => (await gate.call('pay', { amount: 1, to: 'shop' }, BOT)).status;

signerContract(agentTest, 'ssh-agent', async () => {
  const agent = await new Agent().start();
  assert.is(agent.load('other', 'ecdsa'), undefined);
  const publicKey = agent.load('receipt');
  const [signer, ...others] = await sshAgentSigners(agent.socket, PATIENT_MS);
  assert.equal([signer.publicKey, signer.comment, others], [publicKey, 'receipt', []]);
  return { signer };
});

agentTest("an agent's key is enrolled and seals; without it nothing runs, and with it back all heals", async () => {
  const agent = await new Agent().start();
  const publicKey = agent.load('receipt');
  const machine = Machine.found();
  machine.env.FOREWRIT_SSH_AGENT = agent.socket;
  assert.equal(machine.must('status', '--json').json.agentKeys, [{ publicKey, comment: 'receipt', grant: null }]);
  machine.must('rotate', 'receipt', '--public-key', join(agent.folder, 'receipt.pub'));
  assert.not(readdirSync(machine.keysFolder).some((name) => name.startsWith('receipt')));

  machine.env.FOREWRIT_SSH_AGENT = '';
  assert.is((await rejection(machine.open())).code, 'KEY-MISSING');
  assert.is(await machine.using(pay, { sshAgent: agent.socket }), 'completed');
  writeFileSync(join(machine.keysFolder, 'ssh-agent'), `${agent.socket}\n`);
  await machine.using(async (gate) => {
    assert.is(await pay(gate), 'completed');
    agent.sshAdd('-D');
    assert.is(await pay(gate), 'denied');
    await agent.stop();
    assert.is(await pay(gate), 'denied');
    assert.is(gate.ran.length, 1);
    assert.is(machine.cli('recover', '--json').json.error.code, 'SIGNER-UNAVAILABLE');
    rmSync(agent.socket, { force: true });
    (await agent.start()).load('receipt');
    await eventually(async () => (await pay(gate)) === 'completed');

    machine.must('rotate', 'receipt', '--public-key', agent.load('next'));
    await eventually(async () => (await pay(gate)) === 'completed');
  });
  assert.is(machine.must('verify', '--json').json.complete, true);

  machine.must('checkpoint', '--out', 'kept');
  assert.ok(machine.must('export', 'audit', '--json').json.checkpoints.length > 0);
  machine.must('verify', 'audit', '--checkpoint', 'kept');
  await agent.stop();
  assert.is(machine.cli('checkpoint', '--json').json.error.code, 'SIGNER-UNAVAILABLE');
});

test('whatever else answers at the socket, or does not, the error names the agent', async () => {
  const random = seeded(3);
  const framed = (bytes) => Buffer.concat([Buffer.of(0, 0, 0, bytes.length), bytes]);
  const answers = [
    undefined,
    Buffer.alloc(0),
    Buffer.from('HTTP/1.1 400 Bad Request'),
    framed(Buffer.alloc(0)),
    framed(Buffer.of(5)),
    ...Array.from({ length: 20 }, () => framed(Buffer.of(12, 0, 0, 0, 1, ...random.bytes(1 + random.below(60))))),
  ];
  const socket = join(freshFolder(), 'socket');
  let answer;
  const server = createServer((connection) => {
    connection.on('error', () => {}).resume();
    if (answer) connection.end(answer);
  });
  await once(server.listen(socket), 'listening');
  try {
    for (answer of answers) {
      const { code, message } = await rejection(sshAgentSigners(socket, answer ? PATIENT_MS : 20));
      assert.equal([code, message.includes(socket)], ['SIGNER-UNAVAILABLE', true]);
    }
  } finally {
    server.close();
  }
});

test.run();
