// Replicas on what stands for separate machines: each has its own project, state and keys folders.
import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { freshFolder, POLICY, Project } from './project.js';

const PATIENCE_MS = 40_000;

export class Machine extends Project {
  /** With `dir`, it shares that project folder, as with a volume that two machines mount. */
  constructor(url, dir) {
    const home = freshFolder();
    const folders = { XDG_STATE_HOME: join(home, 'state'), XDG_CONFIG_HOME: join(home, 'config') };
    super(dir ?? join(home, 'project'), { ...folders, FOREWRIT_POSTGRES_URL: url ?? '' });
    this.home = home;
    mkdirSync(this.dir, { recursive: true });
  }

  /** Local if there is no URL. */
  static found(url, policy = POLICY) {
    const machine = new Machine(url);
    machine.write('forewrit.yaml', policy);
    machine.must('init', '--dev');
    return machine;
  }

  get keysFolder() {
    return join(this.env.XDG_CONFIG_HOME, 'forewrit', this.trust.deployment);
  }

  /** A machine with the trust file and the service keys, and no person's key. */
  blank(dir) {
    const other = new Machine(this.env.FOREWRIT_POSTGRES_URL, dir);
    other.write('.forewrit/trust.json', readFileSync(this.path('.forewrit/trust.json')));
    for (const key of ['receipt', 'recovery'].map((name) => this.keyFile(name)))
      cpSync(key, join(other.keysFolder, basename(key)));
    return other;
  }

  replica(name) {
    const other = this.blank();
    other.must('init', '--join', '.forewrit/trust.json', '--name', name);
    return other;
  }

  /** Gives the function that puts every file of the machine back as it is now. */
  snapshot() {
    const copy = freshFolder();
    cpSync(this.home, copy, { recursive: true });
    return () => {
      rmSync(this.home, { recursive: true });
      cpSync(copy, this.home, { recursive: true });
    };
  }

  /** Runs a command in this process, which is far cheaper than `must`, and gives its JSON. Only one may run at a time. */
  async run(name, ...args) {
    const { command } = await import(`../../dist/hosts/node/cli/commands/${name}.js`);
    const options = Object.fromEntries(
      Object.entries(command.options).map(([flag, { value }]) => [flag, { type: value ? 'string' : 'boolean' }]),
    );
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const invocation = { options: values, positionals, rest: [], dir: this.dir, json: true, say() {} };
    return (await this.#here(() => command.run(invocation))).json;
  }

  /** Like `found`, in this process. */
  static async start(url, policy = POLICY) {
    const machine = new Machine(url);
    machine.write('forewrit.yaml', policy);
    await machine.run('init', '--dev');
    return machine;
  }

  /** Like `replica`, in this process. */
  async add(name) {
    const other = this.blank();
    await other.run('init', '--join', other.path('.forewrit/trust.json'), '--name', name);
    return other;
  }

  /** Opens a gate in this process. Only one may be opening at a time. */
  open(options) {
    return this.#here(() => super.open({ deadlineMs: PATIENCE_MS, ...options }));
  }

  async #here(work) {
    const before = Object.keys(this.env).map((name) => [name, process.env[name] ?? '']);
    Object.assign(process.env, this.env);
    return work().finally(() => Object.assign(process.env, Object.fromEntries(before)));
  }

  async using(work, options) {
    const gate = await this.open(options);
    try {
      return await work(gate);
    } finally {
      await gate.close();
    }
  }

  /** A gate in a process of its own. `ask` runs one of the actions of fleet-gate.js there. */
  async spawn() {
    const options = { cwd: this.dir, env: { ...process.env, ...this.env } };
    const child = fork(new URL('fleet-gate.js', import.meta.url), options);
    const exited = once(child, 'exit');
    process.on('exit', () => child.kill('SIGKILL'));
    const answers = new Map();
    child.on('message', ([id, answer]) => answers.get(id)(answer));
    const ask = (action, ...args) =>
      new Promise((resolve, reject) => {
        const id = answers.size;
        answers.set(id, resolve);
        child.send([id, action, args]);
        setTimeout(reject, PATIENCE_MS, new Error(`the gate's process did not answer ${action}`)).unref();
        exited.then(() => reject(new Error(`the gate's process ended during ${action}`)));
      });
    const end = () => child.kill('SIGKILL') && exited;
    await ask('open');
    return { ask, end, signal: (name) => child.kill(name) };
  }

  /** A receipt's id is the leaf hash of its line. */
  receiptIds() {
    const lines = this.files().flatMap((file) => readFileSync(file, 'utf8').split('\n'));
    return lines.map((line) => createHash('sha256').update(`\0${line}`).digest('hex'));
  }

  /** Brings the other machines' log files here, as an auditor would. */
  gather(...others) {
    for (const other of others)
      for (const folder of ['log', 'fallback'])
        for (const file of other.files(folder)) cpSync(file, this.path('.forewrit', folder, basename(file)));
  }
}
