import { coreModule } from '../../dist/hosts/node/core-module.js';
import { Core } from '../../dist/hosts/portable/core.js';

export const core = new Core(coreModule());

export const textOf = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();

/** The canonical form of a string or of bytes. */
export const canonicalText = (input) => textOf(core.run('canonicalize', input)[0]);

/** `{ text }` or `{ refusal }`. A trap is thrown. */
export function attempt(input) {
  try {
    return { text: canonicalText(input) };
  } catch (error) {
    if (error.code !== 'JSON-INVALID') throw error;
    return { refusal: error.message };
  }
}
