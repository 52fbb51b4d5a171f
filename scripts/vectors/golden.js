import { coreModule } from '../../dist/hosts/node/core-module.js';
import { Core } from '../../dist/hosts/portable/core.js';
import { abiVectors } from './abi.js';
import { logVectors } from './log.js';
import { checkpointVectors, proofVectors } from './proofs.js';

const text = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const goldenFiles = () => ({
  'log.json': text(logVectors()),
  'proof.json': text(proofVectors()),
  'checkpoint.json': text(checkpointVectors()),
  'abi.json': text(abiVectors(() => new Core(coreModule()))),
});
