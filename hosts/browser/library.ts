// `forewrit/verify` in a browser. Bundlers take the URL below as a reason to ship the file.
import { ForewritError } from '../portable/errors.js';
import { checkPortably } from '../portable/signatures.js';
import type { Platform } from '../portable/trust.js';
import { verifierOn } from '../portable/verifier.js';

export { currentEligibility } from '../portable/replay.js';
export type * from '../portable/verifier.js';
export { ForewritError };

let module: WebAssembly.Module | undefined;

async function browserPlatform(): Promise<Platform> {
  if (!module) {
    const response = await fetch(new URL('../../core.wasm', import.meta.url));
    if (!response.ok) throw new ForewritError('CORE-MISSING', `serve forewrit's dist/core.wasm at ${response.url}`);
    module = await WebAssembly.compile(await response.arrayBuffer());
  }
  return { module, check: checkPortably };
}

export const { verifyLog, verifyReceipt, replay, checkAuthorization, canonicalize } = verifierOn(browserPlatform);
