// `forewrit/verify` in Node. It needs no addon.
import { verifierOn } from '../portable/verifier.js';
import { nodePlatform } from './platform.js';

export { ForewritError } from '../portable/errors.js';
export type * from '../portable/verifier.js';

export const { verifyLog, verifyReceipt, canonicalize } = verifierOn(nodePlatform);
