import { dirname } from 'node:path';
import type { Signer } from '../portable/signer.js';
import { throwawayDeployment } from './admin/throwaway.js';
import { Gate, type Handlers } from './gate/gate.js';
import { projectLayout } from './layout.js';
import { bundleLoader } from './measured/load.js';
import { measure } from './measured/measure.js';
import { compilePolicy, readPolicy } from './policy/compile.js';
import type { Clock } from './ports.js';

export interface TestGateOptions<Tools extends Handlers> {
  /** The folder that holds `forewrit.yaml`. By default, the current one. */
  dir?: string;
  /** The path of another policy file, or the text of one. */
  policy?: string;
  /** Unlike in a real gate, these also stand in for handler modules and MCP tools. */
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
  const { dir = isText ? '.' : dirname(policy), handlers = {} as Tools } = options;
  const deployment = await throwawayDeployment(await measure(draft, dir, Object.keys(handlers)), dir, clock);
  const load = bundleLoader();
  const withStandIns: typeof load = async (authority) =>
    new Map([...(await load(authority)), ...Object.entries(handlers)]);
  const gate = await Gate.open(deployment, deployment.site, handlers, withStandIns);
  return Object.assign(gate, { approver: deployment.signers.approver });
}
