// `forewrit/verify` in Node. It needs no addon.
import { verifierOn } from '../portable/verifier.js';
import { nodePlatform } from './platform.js';

export { ForewritError } from '../portable/errors.js';
export { currentEligibility } from '../portable/replay.js';
export type * from '../portable/verifier.js';

export const { verifyLog, verifyReceipt, replay, checkAuthorization, canonicalize } = verifierOn(nodePlatform);
