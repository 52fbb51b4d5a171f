// Proxies in real processes, with the official clients or line by line.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parseDocument } from 'yaml';
import { CLI, eventually } from '../../support/project.js';

const script = (path) => [process.execPath, fileURLToPath(new URL(path, import.meta.url))];

export const FILESYSTEM = script('../../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
export const EVERYTHING = script('../../../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
export const SCRIPTED = script('./scripted-server.js');
export const SHOP = script('./shop-stdio.js');

export const MODERN = { versionNegotiation: { mode: { pin: '2026-07-28' } } };

/** Like `project.cli`, but leaves this process free to serve HTTP. */
export const cliAsync = (project, ...args) =>
  promisify(execFile)(process.execPath, [CLI, ...args], { cwd: project.dir, env: { ...process.env, ...project.env } });

export const proxied = (project, ...args) => ({
  command: process.execPath,
  args: [CLI, 'mcp', ...args],
  cwd: project.dir,
  env: process.env,
});

export async function connect(launch, options = {}, prepare = () => {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  prepare(client);
  await client.connect(new StdioClientTransport({ stderr: 'ignore', ...launch }));
  return Object.assign(client, { call: (name, args, more) => client.callTool({ name, arguments: args }, more) });
}

export const textOf = (result) => result.content[0].text;

/** The agent projection in a refusal. */
export const viewOf = (result) => JSON.parse(textOf(result).split('\n').at(-1));

export const requestIdOf = (result) => /request ([0-9a-f]{32}) is waiting/.exec(textOf(result))[1];

export const policyOf = (project) => readFileSync(project.path('forewrit.yaml'), 'utf8');

export function editPolicy(project, edit) {
  const document = parseDocument(policyOf(project));
  edit(document);
  project.publish(document.toString({ lineWidth: 0 }));
}

/** The outcome of the latest call of an operation. */
export function outcomeOf(project, operation) {
  return eventually(() => {
    const receipts = project.receipts();
    const allow = receipts.findLast((receipt) => receipt.event === 'allow' && receipt.operation === operation);
    return allow && receipts.find(({ allowSeq }) => allowSeq === allow.seq)?.outcome;
  });
}

export async function listen(handle, tls) {
  const server = (tls ? createSecureServer(tls, handle) : createServer(handle)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  return { url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}/mcp`, server, stop };
}

/** A client that writes whatever it is told to, and keeps each line as it came. */
export class RawClient {
  lines = [];
  stderr = '';
  #nextId = 1000;

  constructor({ command, args, ...options }) {
    this.child = spawn(command, args, options);
    this.exited = once(this.child, 'close').then(([code]) => code);
    createInterface({ input: this.child.stdout }).on('line', (text) => this.lines.push({ text, ...JSON.parse(text) }));
    this.child.stderr.on('data', (chunk) => {
      this.stderr += chunk;
    });
  }

  write = (text) => this.child.stdin.write(`${text}\n`);

  /** In one write, so that the proxy reads them together. */
  send = (...messages) =>
    this.write(messages.map((message) => JSON.stringify({ jsonrpc: '2.0', ...message })).join('\n'));

  async take(matches) {
    await eventually(() => this.lines.some(matches));
    return this.lines.splice(this.lines.findIndex(matches), 1)[0];
  }

  reply = (id) => this.take((line) => line.id === id && !line.method);

  request(method, params, id = this.#nextId++) {
    this.send({ id, method, params });
    return this.reply(id);
  }

  call = async (name, args) => (await this.request('tools/call', { name, arguments: args })).result;

  close() {
    this.child.stdin.end();
    return this.exited;
  }
}

/** For `test.after.each`, so that a failed test leaves no process behind. */
export class Cleanup {
  #steps = [];

  closing(thing) {
    this.#steps.push(() => (thing.stop ?? thing.close).call(thing));
    return thing;
  }

  run = async () => {
    for (const step of this.#steps.splice(0).reverse()) await step();
  };
}
