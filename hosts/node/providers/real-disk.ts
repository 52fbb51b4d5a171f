import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, openSync, readdirSync, readSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { type FileHandle, mkdir, open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { NEWLINE } from '../../portable/bytes.js';
import { native } from '../native.js';
import type { Disk } from './disk.js';

const LOCK_SLICE_MS = 5;
const WHOLE_FILE = 2 ** 31 - 1;

const durableFolders = new Set<string>();

export const realDisk: Disk = {
  read: (path, offset = 0, length = WHOLE_FILE) => native().read(path, offset, length),

  list(folder) {
    return (unlessMissing(() => readdirSync(folder)) ?? []).flatMap((name) => {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      return stats?.isFile() ? [{ name, size: stats.size, modified: stats.mtimeMs }] : [];
    });
  },

  identify: (folder) => unlessMissing(() => realpathSync(folder)) ?? folder,

  async makeFolder(path, shared = false) {
    const folder = resolve(path);
    const first = await mkdir(folder, { recursive: true, mode: shared ? 0o755 : 0o700 });
    if (first) durableFolders.delete(folder);
    // A folder that is there already may have been made by a process that died before it could flush the name.
    if (durableFolders.has(folder)) return;
    for (let made = folder; made.length >= (first ?? folder).length && made !== dirname(made); made = dirname(made))
      await flushPath(dirname(made));
    durableFolders.add(folder);
  },

  append: (path, offset, bytes) => native().append(path, dirname(path), offset, bytes),

  overwrite: (path, offset, bytes, expected) => native().overwrite(path, offset, bytes, expected),

  async replace(path, bytes, shared = false) {
    const temporary = join(dirname(path), `.${basename(path)}.${randomUUID()}`);
    try {
      await changeAndFlush(await open(temporary, 'wx', shared ? 0o644 : 0o600), (file) => file.writeFile(bytes));
      await rename(temporary, path);
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    }
    await flushPath(dirname(path));
  },

  truncate: async (path, size) => changeAndFlush(await open(path, 'r+'), (file) => file.truncate(size)),

  async remove(path) {
    await rm(path, { force: true });
    await flushPath(dirname(path));
  },

  addLines(path, lines) {
    const file = openSync(path, 'a+', 0o600);
    try {
      const last = Uint8Array.of(NEWLINE);
      const { size } = fstatSync(file);
      if (size > 0) readSync(file, last, 0, 1, size - 1);
      if (last[0] !== NEWLINE) writeFileSync(file, '\n');
      writeFileSync(file, lines);
    } finally {
      closeSync(file);
    }
  },

  async flush(path) {
    await flushPath(path);
    await flushPath(dirname(path));
  },

  lock(path, milliseconds) {
    const held = native().tryLock(path);
    return held >= 0 ? () => native().unlock(held) : waitForLock(path, performance.now() + milliseconds);
  },
};

async function waitForLock(path: string, deadline: number): Promise<(() => void) | null> {
  do {
    const held = await native().lockWithin(path, LOCK_SLICE_MS);
    if (held >= 0) return () => native().unlock(held);
  } while (performance.now() < deadline);
  return null;
}

async function changeAndFlush(file: FileHandle, change?: (file: FileHandle) => Promise<void>): Promise<void> {
  try {
    await change?.(file);
    await file.sync();
  } finally {
    await file.close();
  }
}

async function flushPath(path: string): Promise<void> {
  const file = await open(path, 'r').catch(ignoreMissing);
  if (file) await changeAndFlush(file);
}

function ignoreMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
}

export function unlessMissing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    return ignoreMissing(error);
  }
}
