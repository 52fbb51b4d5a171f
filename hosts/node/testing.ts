import { dirname } from 'node:path';
import type { Signer } from '../portable/signer.js';
import { throwawayDeployment } from './admin/throwaway.js';
import type { ApprovalOptions } from './embedded/provider.js';
import type { Handler } from './gate/flight.js';
import { Gate, type Handlers, type Toolset } from './gate/gate.js';
import { projectLayout } from './layout.js';
import { bundleLoader } from './measured/load.js';
import { measure } from './measured/measure.js';
import { compilePolicy, readPolicy } from './policy/compile.js';
import type { Clock } from './ports.js';

export interface TestGateOptions<Tools extends Toolset> {
  /** The folder that holds `forewrit.yaml`. By default, the current one. */
  dir?: string;
  /** The path of another policy file, or the text of one. */
  policy?: string;
  /** Unlike in a real gate, these also stand in for handler modules and MCP tools. */
  handlers?: Tools;
  approvals?: Omit<ApprovalOptions, 'signers'>;
  clock?: Clock;
}

/** `approver` is a signer that may answer this gate's requests. `approvers` has one for each name in an approval profile. */
export type TestGate<Tools extends Toolset> = Gate<Tools> & { approver: Signer; approvers: Record<string, Signer> };

/** The real gate on a policy file, in memory: it needs no keys, no `init` and no addon, and writes nothing. */
export async function openTestGate<Tools extends Toolset = Handlers>(
  options: TestGateOptions<Tools> = {},
): Promise<TestGate<Tools>> {
  const { clock = Date, policy = projectLayout(options.dir ?? '.').policy } = options;
  const now = Math.floor(clock.now());
  const isText = /\n|: /.test(policy);
  const draft = isText ? compilePolicy(policy, { file: 'policy', now }) : readPolicy(policy, { now });
  const { dir = isText ? '.' : dirname(policy), handlers = {} as Tools } = options;
  const measured = await measure(draft, dir, Object.keys(handlers));
  const {
    draft: staged = measured,
    approvers = {},
    ...stage
  } = draft.approvals ? (await import('./embedded/in-memory.js')).inMemory(measured) : {};
  const deployment = await throwawayDeployment(staged, dir, clock, undefined, approvers);
  const standIns = Object.entries(handlers).filter(
    (entry): entry is [string, Handler] => typeof entry[1] === 'function',
  );
  const load = bundleLoader();
  const withStandIns: typeof load = async (authority) => new Map([...(await load(authority)), ...standIns]);
  const gate = await Gate.open(deployment, deployment.site, handlers, withStandIns, {
    ...options.approvals,
    ...stage,
    layout: deployment.layout,
  });
  return Object.assign(gate, { approver: deployment.signers.approver, approvers });
}
