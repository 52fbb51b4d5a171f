// Put the deployment's trust.json in this folder. Every verdict rests on it, so replace it after each rotation.
import module from './core.wasm';
import trust from './trust.json';
import { createVerifier } from './verifier.js';

export default createVerifier({ module, trust });
