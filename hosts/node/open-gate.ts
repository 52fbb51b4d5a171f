import { type DeploymentOptions, openDeployment } from './deployment.js';
import { Gate, type Handlers } from './gate/gate.js';

export interface GateOptions<Tools extends Handlers> extends DeploymentOptions {
  /** By operation. The signed policy must list each. A listed operation with no handler is denied. */
  handlers?: Tools;
}

export async function openGate<Tools extends Handlers = Handlers>(
  options: GateOptions<Tools> = {},
): Promise<Gate<Tools>> {
  const deployment = await openDeployment(options);
  try {
    return await Gate.open(deployment, deployment.site, options.handlers ?? ({} as Tools));
  } catch (error) {
    await deployment.providers.close();
    throw error;
  }
}
