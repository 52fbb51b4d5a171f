import { dirname } from 'node:path';
import type { Signer } from '../portable/signer.js';
import { throwawayDeployment } from './admin/throwaway.js';
import { Gate, type Handlers } from './gate/gate.js';
import { projectLayout } from './layout.js';
import { compilePolicy, readPolicy } from './policy/compile.js';
import type { Clock } from './ports.js';

export interface TestGateOptions<Tools extends Handlers> {
  /** The folder that holds `forewrit.yaml`. By default, the current one. */
  dir?: string;
  /** The path of another policy file, or the text of one. */
  policy?: string;
  handlers?: Tools;
  clock?: Clock;
}

/** `approver` is a signer that may answer this gate's requests. */
export type TestGate<Tools extends Handlers> = Gate<Tools> & { approver: Signer };

/** The real gate on a policy file, in memory: it needs no keys, no `init` and no addon, and writes nothing. */
export async function openTestGate<Tools extends Handlers = Handlers>(
  options: TestGateOptions<Tools> = {},
): Promise<TestGate<Tools>> {
  const { clock = Date, policy = projectLayout(options.dir ?? '.').policy } = options;
  const now = Math.floor(clock.now());
  const isText = /\n|: /.test(policy);
  const draft = isText ? compilePolicy(policy, { file: 'policy', now }) : readPolicy(policy, { now });
  const deployment = await throwawayDeployment(draft, options.dir ?? (isText ? '.' : dirname(policy)), clock);
  const gate = await Gate.open(deployment, deployment.site, options.handlers ?? ({} as Tools));
  return Object.assign(gate, { approver: deployment.signers.approver });
}
