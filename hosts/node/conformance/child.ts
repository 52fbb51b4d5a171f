// The child process of restart.ts.
import { once } from 'node:events';
import type { Signer } from '../../portable/signer.js';
import { messageOf } from '../evidence/health.js';
import type { Plan, Vector } from './options.js';
import type { Assignment, FromChild, Signed } from './restart.js';
import { Rig, type RigSigners } from './rig.js';
import { expectRun } from './steps.js';

const send = (message: FromChild): Promise<unknown> => new Promise((resolve) => process.send?.(message, resolve));
const drain = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((resolve) => stream.write('', resolve));

process.on('disconnect', () => process.exit(1));
const [{ publicKeys, module, vectors, dies, ...setting }] = (await once(process, 'message')) as [Assignment];
const awaited: ((signature: Uint8Array) => void)[] = [];
process.on('message', ({ id, signature }: Signed) => awaited[id]?.(signature));

const remote = (signer: keyof RigSigners): Signer => ({
  publicKey: publicKeys[signer],
  sign: (message) => new Promise((resolve) => send({ id: awaited.push(resolve) - 1, signer, message })),
});

const { handlers = {}, providers }: Plan['exported'] = module ? await import(module) : {};
const signers = { receipt: remote('receipt'), recovery: remote('recovery'), approver: remote('approver') };
const rig = new Rig({ ...setting, handlers, providers, signers });
const first = vectors[0] as Vector;

try {
  await rig.connect();
  await rig.open(true);
  for (const vector of vectors) await expectRun(rig, vector);
  if (dies) {
    // Closing writes the outcomes, so that the next advance is that of the next call.
    await rig.reopen();
    await rig.clear(first);
  } else await rig.disconnect();
} catch (error) {
  rig.observed.problems.push(`in the ${dies ? 'first' : 'second'} process: ${messageOf(error)}`);
}
await Promise.all([send({ observed: rig.observed }), drain(process.stdout), drain(process.stderr)]);
if (dies && rig.observed.problems.length === 0) {
  rig.faults = { state: 'dies' };
  await rig.call(first);
}
process.exit(0);
