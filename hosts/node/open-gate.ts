import type { TrustFile } from '../portable/formats.js';
import { type Deployment, type DeploymentOptions, openDeployment } from './deployment.js';
import { Gate, type Handlers } from './gate/gate.js';
import type { CodeLoader } from './gate/toolbox.js';
import { bundleLoader } from './measured/load.js';
import { requireOwnTrust } from './published-trust.js';

export interface GateOptions<Tools extends Handlers> extends DeploymentOptions {
  /**
   * By operation. The signed policy must list each. A listed operation with no handler is denied.
   * One that names a handler module runs the signed bundle's code, and never one of these.
   */
  handlers?: Tools;
}

export async function openGate<Tools extends Handlers = Handlers>(
  options: GateOptions<Tools> = {},
): Promise<Gate<Tools>> {
  const deployment = await openDeployment(options);
  try {
    return await openGateOn(deployment, options.handlers ?? ({} as Tools), bundleLoader());
  } catch (error) {
    await deployment.providers.close();
    throw error;
  }
}

export function openGateOn<Tools extends Handlers>(
  deployment: Deployment,
  handlers: Tools,
  code: CodeLoader,
): Promise<Gate<Tools>> {
  const admit = (trust: TrustFile): void => requireOwnTrust(deployment.layout.trust, trust);
  return Gate.open(deployment, { ...deployment.site, admit }, handlers, code);
}
