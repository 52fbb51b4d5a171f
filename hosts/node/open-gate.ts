import { type DeploymentOptions, openDeployment } from './deployment.js';
import { Gate, type Handlers } from './gate/gate.js';
import { bundleLoader } from './measured/load.js';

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
    return await Gate.open(deployment, deployment.site, options.handlers ?? ({} as Tools), bundleLoader());
  } catch (error) {
    await deployment.providers.close();
    throw error;
  }
}
