// A real process is killed between its append and its advance, and another takes over. The keys stay in this one.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Event } from '../../../core/codes.js';
import { receiptsIn } from './audit.js';
import type { Plan, Vector } from './options.js';
import { expect, type Observed, type Rig, type RigSigners, type Setting } from './rig.js';

const CHILD_TIMEOUT_MS = 60_000;

export interface Assignment extends Omit<Setting, 'handlers' | 'providers' | 'signers'> {
  publicKeys: Record<keyof RigSigners, string>;
  module: string | undefined;
  vectors: Vector[];
  dies: boolean;
}

export type FromChild = { id: number; signer: keyof RigSigners; message: Uint8Array } | { observed: Observed };

export interface Signed {
  id: number;
  signature: Uint8Array;
}

export async function processRestart(rig: Rig, { module, vectors }: Plan): Promise<void> {
  await rig.disconnect();
  await runChild(rig, { module, vectors, dies: true });
  await runChild(rig, { module, vectors: vectors.slice(0, 1), dies: false });
  await rig.connect();
  const receipts = [...(await receiptsIn(rig.providers)).values()];
  const count = (event: string): number => receipts.filter((receipt) => receipt.event === event).length;
  expect(rig.observed.runs.length === vectors.length + 1, 'the calls of the two processes did not each run once');
  expect(count(Event.RECOVERY_EXIT) > 0, 'the crash left no recovery-exit receipt');
  expect(count(Event.ALLOW) === vectors.length + 2, 'the commit that the crash interrupted was not adopted');
}

async function runChild(rig: Rig, task: Pick<Assignment, 'module' | 'vectors' | 'dies'>): Promise<void> {
  const { isolated, site, planted, signers } = rig.setting;
  const child = fork(new URL('./child.js', import.meta.url), {
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    timeout: CHILD_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (text: string) => {
      output[name] += text;
    });
  }
  let observed: Observed | undefined;
  // A child that has died cannot be sent anything, and how it ended says why.
  const send = (message: Assignment | Signed): unknown => child.send(message, () => {});
  child.on('message', async (message: FromChild) => {
    if ('observed' in message) observed = message.observed;
    else send({ id: message.id, signature: await signers[message.signer].sign(message.message) });
  });
  const publicKeys = Object.fromEntries(Object.entries(signers).map(([name, { publicKey }]) => [name, publicKey]));
  send({ ...task, isolated, site, planted, publicKeys: publicKeys as Assignment['publicKeys'] });
  const [code, signal] = await once(child, 'close');

  expect(
    observed && !child.killed,
    `the child process failed: ${output.stderr.slice(-500).trim() || (signal ?? code)}`,
  );
  expect(observed.problems.length === 0, observed.problems[0] as string);
  expect(task.dies ? signal === 'SIGKILL' : code === 0, `the child process ended with ${signal ?? code}`);
  rig.observed.runs.push(...observed.runs);
  rig.observed.receipts.push(...observed.receipts);
  rig.observed.outputs.push(...observed.outputs);
  for (const [name, text] of Object.entries(output)) rig.observed.outputs.push([`the child process's ${name}`, text]);
}
