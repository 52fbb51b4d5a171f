import { writeFileSync } from 'node:fs';
import { ForewritError } from '../../portable/errors.js';

/** Never replaces a file: an earlier checkpoint cannot be made again, and an existing file would keep its own mode. */
export function writeNewFile(path: string, content: string | Uint8Array, mode = 0o666): void {
  try {
    writeFileSync(path, content, { flag: 'wx', mode });
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const problem = code === 'EEXIST' ? 'exists already' : `cannot be written (${code})`;
    throw new ForewritError('FILE-NOT-WRITTEN', `${path} ${problem}. Name another file`, { cause });
  }
}
