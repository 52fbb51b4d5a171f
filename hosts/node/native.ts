import { createRequire } from 'node:module';
import { ForewritError } from '../portable/errors.js';

/** Every function opens its file afresh. A failure is an Error with `code`, `syscall` and `path`, as in node:fs. */
export interface Native {
  /** At most `maxLength` bytes; none if the file ends at or before `offset`. Null if there is no such file. */
  read(path: string, offset: number, maxLength: number): Uint8Array | null;
  /**
   * Writes, flushes the file and its directory, and gives what the file then holds from `offset` on.
   * Creates the file only if `offset` is 0. Fails with ETAIL, writing nothing, unless the file's size is `offset`.
   */
  append(path: string, directory: string, offset: number, bytes: Uint8Array): Promise<Uint8Array>;
  /**
   * Writes into an existing file and flushes it, under that file's lock; EBUSY after waiting a second for it.
   * False, writing nothing, if `expected` is not the file's whole content.
   * `read` takes no lock and may see half a write.
   */
  overwrite(path: string, offset: number, bytes: Uint8Array, expected: Uint8Array | null): Promise<boolean>;
  /**
   * Creates and flushes every draft, then renames each in order, and flushes `directory`, which holds them all.
   * Fails with EEXIST if a draft is there. A failure may leave drafts behind.
   */
  publish(directory: string, files: { draft: string; path: string; bytes: Uint8Array }[], mode: number): Promise<true>;
  /** A descriptor for `unlock`, or -1 if the lock is held or somebody is waiting for it. */
  tryLock(path: string): number;
  /** As `tryLock`, but waits its turn. That occupies a pool thread, so ask for a few milliseconds and repeat. */
  lockWithin(path: string, milliseconds: number): Promise<number>;
  /** Only on the thread that took the lock. A thread that ends lets go of all that it holds. */
  unlock(fd: number): void;
}

let loaded: Native | undefined;

export function native(): Native {
  try {
    loaded ??= createRequire(import.meta.url)(`../../addon/${process.platform}-${process.arch}.node`) as Native;
    return loaded;
  } catch (cause) {
    throw new ForewritError(
      'ADDON-UNAVAILABLE',
      'the native addon could not be loaded; install a C++ compiler and run `npm rebuild forewrit`. Verifying works without it',
      { cause },
    );
  }
}
