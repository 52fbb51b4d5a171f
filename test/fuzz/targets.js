// Each target makes one input from its generator, throws at a fault, and says whether the input was accepted.
export { abi } from './abi.js';
export { believedBundle, bundle } from './bundle.js';
export { call, policy, release } from './deciding.js';
export { checkpoint, log, proof, resealedLog, trustFile } from './evidence.js';
export { dispatchJson, json } from './json.js';
