import type { TrustFile } from '../portable/formats.js';
import { type Deployment, type DeploymentOptions, openDeployment } from './deployment.js';
import type { ApprovalOptions } from './embedded/provider.js';
import { Gate, type Handlers, type Toolset } from './gate/gate.js';
import type { CodeLoader } from './gate/toolbox.js';
import { bundleLoader } from './measured/load.js';
import { requireOwnTrust } from './published-trust.js';

export interface GateOptions<Tools extends Toolset> extends DeploymentOptions {
  /**
   * By operation. The signed policy must list each. A listed operation with no handler is denied.
   * One that names a handler module runs the signed bundle's code, and never one of these.
   */
  handlers?: Tools;
  /** For operations with an approval profile. */
  approvals?: ApprovalOptions | undefined;
}

export async function openGate<Tools extends Toolset = Handlers>(
  options: GateOptions<Tools> = {},
): Promise<Gate<Tools>> {
  const deployment = await openDeployment(options);
  try {
    return await openGateOn(deployment, options.handlers ?? ({} as Tools), bundleLoader(), options.approvals);
  } catch (error) {
    await deployment.providers.close();
    throw error;
  }
}

export function openGateOn<Tools extends Toolset>(
  deployment: Deployment,
  handlers: Tools,
  code: CodeLoader,
  approvals?: ApprovalOptions,
): Promise<Gate<Tools>> {
  const { layout, agent, site } = deployment;
  const admit = (trust: TrustFile): void => requireOwnTrust(layout.trust, trust);
  return Gate.open(deployment, { ...site, admit }, handlers, code, { ...approvals, layout, agent });
}
