// `forewrit/verify` in workerd, which takes WebAssembly only as an imported module.
import module from '../../core.wasm';
import { checkPortably } from '../portable/signatures.js';
import { verifierOn } from '../portable/verifier.js';

export { ForewritError } from '../portable/errors.js';
export { currentEligibility } from '../portable/replay.js';
export type * from '../portable/verifier.js';

export const { verifyLog, verifyReceipt, replay, checkAuthorization, canonicalize } = verifierOn(() => ({
  module,
  check: checkPortably,
}));
