import { nodePlatform } from '../../dist/hosts/node/platform.js';
import { checkNow } from '../../dist/hosts/node/signatures.js';
import { ForewritError } from '../../dist/hosts/portable/errors.js';

/** It checks signatures on the calling thread. */
export const platform = { module: nodePlatform().module, check: checkNow };

/** What the call gives, or undefined if it is refused with a code that matches. A trap is never a refusal. */
export async function unlessRefused(codes, call) {
  try {
    return await call();
  } catch (error) {
    if (error instanceof ForewritError && error.code !== 'CORE-TRAP' && codes.test(error.code)) return undefined;
    throw error;
  }
}
