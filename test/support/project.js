// Real deployments in temporary folders, driven through the CLI and the library as users drive them.
import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { keyFileSigner, openGate } from '../../dist/hosts/node/index.js';

export const CLI = fileURLToPath(new URL('../../dist/hosts/node/cli/main.js', import.meta.url));
export const LIBRARY = new URL('../../dist/hosts/node/index.js', import.meta.url).href;

/** Holds everything that this process's tests write, keys and protected state included. */
export const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'forewrit-')));
process.env.XDG_STATE_HOME = join(scratch, 'state');
process.env.XDG_CONFIG_HOME = join(scratch, 'config');
for (const name of ['FOREWRIT_PASSPHRASE', 'FOREWRIT_POSTGRES_URL', 'FOREWRIT_SSH_AGENT']) delete process.env[name];
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const freshFolder = () => mkdtempSync(join(scratch, 'folder-'));

export const POLICY = `
operations:
  pay:
    capability: write
    args: { amount: integer, to: string, note: optional opaque }
  read:
    capability: read
    taints: [sensitive]
leases:
  support:
    agents: [bot]
    operations: [pay, read]
    expires: 90d
rules:
  cap:
    effect: deny
    operations: [pay]
    all: [{ field: args.amount, above: 5000 }]
  large:
    effect: ask
    operations: [pay]
    all: [{ field: args.amount, above: 1000 }]
`;

export const BOT = { agent: 'bot' };

/** Runs the CLI with no terminal. `json` is its parsed output. */
export function forewrit(args, { cwd = scratch, env = {} } = {}) {
  const options = { cwd, env: { ...process.env, ...env }, encoding: 'utf8', maxBuffer: 1 << 28 };
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], options);
  return {
    status,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}

export class Project {
  /** `env` is for a project on "another machine". Only the CLI can be used on one of those. */
  constructor(dir = freshFolder(), env = {}) {
    this.dir = dir;
    this.env = env;
  }

  static create(policy = POLICY, ...flags) {
    const project = new Project();
    project.write('forewrit.yaml', policy);
    project.must('init', '--dev', ...flags);
    return project;
  }

  path = (...parts) => join(this.dir, ...parts);

  write(name, content) {
    mkdirSync(join(this.path(name), '..'), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  cli = (...args) => forewrit(args, { cwd: this.dir, env: this.env });

  must(...args) {
    const result = this.cli(...args);
    if (result.status !== 0)
      throw new Error(`forewrit ${args.join(' ')} exited with ${result.status}\n${result.stdout}${result.stderr}`);
    return result;
  }

  publish(policy) {
    this.write('forewrit.yaml', policy);
    return this.must('publish');
  }

  /** With no handlers given, `pay` and `read` note their arguments in `gate.ran`. */
  async open(options = {}) {
    const ran = [];
    const note = (args) => ran.push(args);
    const gate = await openGate({ dir: this.dir, handlers: { pay: note, read: note }, ...options });
    return Object.assign(gate, { ran });
  }

  get trust() {
    return JSON.parse(readFileSync(this.path('.forewrit/trust.json'), 'utf8'));
  }

  get stateFolder() {
    return join(this.env.XDG_STATE_HOME ?? process.env.XDG_STATE_HOME, 'forewrit', this.trust.deployment);
  }

  keyFile(name) {
    const { root, grants } = this.trust.authorizations.at(-1).body.payload;
    const key = name === 'root' ? root : grants.find((grant) => grant.name === name).key;
    return join(
      this.env.XDG_CONFIG_HOME ?? process.env.XDG_CONFIG_HOME,
      'forewrit',
      this.trust.deployment,
      `${name}-${key.slice(0, 8)}.pem`,
    );
  }

  signer = (name) => keyFileSigner(this.keyFile(name));

  /** The paths of the files in a folder of .forewrit, in order. */
  files(folder = 'log') {
    const path = this.path('.forewrit', folder);
    return existsSync(path)
      ? readdirSync(path)
          .sort()
          .map((name) => join(path, name))
      : [];
  }

  lines(folder = 'log') {
    return this.files(folder).flatMap((file) =>
      readFileSync(file, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    );
  }

  receipts = (folder = 'log') => this.lines(folder).filter((line) => line.event);
}

export async function eventually(condition, milliseconds = 20_000) {
  for (
    const end = Date.now() + milliseconds;
    Date.now() < end;
    await new Promise((resolve) => setTimeout(resolve, 20))
  ) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`this did not come true in time: ${condition}`);
}
