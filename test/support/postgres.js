// A throwaway PostgreSQL on loopback, from Debian's binaries. One serves a whole test file.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { setUpPostgres } from '../../dist/hosts/node/postgres/index.js';
import { needing } from './needs.js';
import { eventually } from './project.js';

const INSTALLED = '/usr/lib/postgresql';
const programs = (existsSync(INSTALLED) ? readdirSync(INSTALLED) : [])
  .sort((left, right) => right - left)
  .map((version) => join(INSTALLED, version, 'bin'))
  .find((folder) => existsSync(join(folder, 'postgres')));

/** It needs percent-encoding, and is easy to look for. */
export const PASSWORD = 'hunter/2@swordfish';

/** None of these bears on durability. */
const LIGHT = ['--jit=off', '--autovacuum=off', '--shared_buffers=32MB', '--wal_init_zero=off'];

/** PostgreSQL does not run as root. */
function account() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function query(url, text, values) {
  const client = new pg.Client({ connectionString: url });
  client.on('error', () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

export class Postgres {
  #folder = mkdtempSync(join(tmpdir(), 'forewrit-postgres-'));
  #options = { ...account(), cwd: this.#folder, stdio: 'ignore' };
  #process;
  #databases = 0;

  static async create() {
    const server = new Postgres();
    const folder = server.#folder;
    process.on('exit', () => server.#process?.kill('SIGQUIT'));
    process.once('SIGTERM', () => process.exit(1));
    writeFileSync(join(folder, 'password'), PASSWORD);
    if (server.#options.uid) chownSync(folder, server.#options.uid, server.#options.gid);
    const flags = '-D data -U super --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync';
    execFileSync(join(programs, 'initdb'), flags.split(' '), server.#options);
    server.port = await freePort();
    await server.start();
    for (const role of ['owner', 'gate']) await server.asSuperuser(`create role ${role} login password '${PASSWORD}'`);
    return server;
  }

  url = (role, database) => `postgres://${role}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${this.port}/${database}`;

  asSuperuser = (text) => query(this.url('super', 'postgres'), text);

  async start() {
    const flags = ['-D', 'data', '-h', '127.0.0.1', '-p', String(this.port), '-k', '', ...LIGHT];
    this.#process = spawn(join(programs, 'postgres'), flags, this.#options);
    await eventually(() => this.asSuperuser('select').catch(() => false), 60_000);
  }

  /** Every server process ends at once with no checkpoint, so the next start is a crash recovery. */
  async crash() {
    const running = this.#process;
    this.#process = undefined;
    if (running?.kill('SIGQUIT')) await once(running, 'exit');
  }

  async remove() {
    await this.crash();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** The URLs of a new database with no schema. */
  async emptyDatabase() {
    const name = `test${++this.#databases}`;
    await this.asSuperuser(`create database ${name} owner owner`);
    return { name, owner: this.url('owner', name), gate: this.url('gate', name) };
  }

  async database(logs = false) {
    const urls = await this.emptyDatabase();
    await setUpPostgres(urls.owner, { gateRole: 'gate', logs });
    return urls;
  }
}

/** Gives the function that registers a test, and what is filled in before the first: a server and two databases. */
export function withPostgres(test) {
  const shared = {};
  if (programs) {
    const prepare = async () => {
      shared.server = await Postgres.create();
      shared.withFiles = await shared.server.database(false);
      shared.withLogs = await shared.server.database(true);
    };
    // uvu does not show what a hook throws.
    test.before(() => prepare().catch(console.error));
    test.after(() => shared.server?.remove());
  }
  return [needing(test, "Debian's PostgreSQL", programs !== undefined), shared];
}
