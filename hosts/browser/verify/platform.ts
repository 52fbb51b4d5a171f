import { checkPortably } from '../../portable/signatures.js';
import type { Platform } from '../../portable/trust.js';

export async function platformOf(wasm: Uint8Array<ArrayBuffer>): Promise<Platform> {
  return { module: await WebAssembly.compile(wasm), check: checkPortably };
}
