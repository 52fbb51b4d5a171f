import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fstatSync,
  fsync,
  ftruncate,
  open,
  openSync,
  promises,
  readdirSync,
  readSync,
  realpathSync,
  statSync,
  writeFile,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { NEWLINE } from '../../portable/bytes.js';
import { native } from '../native.js';
import type { Disk } from './disk.js';

const LOCK_SLICE_MS = 5;
const WHOLE_FILE = 2 ** 31 - 1;

const openFile = promisify(open);
const writeWhole = promisify(writeFile);
const truncateFile = promisify(ftruncate);
const flushFile = promisify(fsync);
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
    const first = await promises.mkdir(folder, { recursive: true, mode: shared ? 0o755 : 0o700 });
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
      await createFlushed(temporary, bytes, shared ? 0o644 : 0o600);
      await promises.rename(temporary, path);
    } catch (error) {
      await promises.rm(temporary, { force: true });
      throw error;
    }
    await flushPath(dirname(path));
  },

  truncate: async (path, size) => changeAndFlush(openSync(path, 'r+'), (file) => truncateFile(file, size)),

  async remove(path) {
    await promises.rm(path, { force: true });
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

/** Whatever changes the disk may wait for it, and so runs off the event loop, where a deadline can pass it by. */
async function changeAndFlush(file: number, change?: (file: number) => Promise<void>): Promise<void> {
  try {
    if (change) await change(file);
    await flushFile(file);
  } finally {
    closeSync(file);
  }
}

/** Fails if the file is there. Its name is durable only once its folder is flushed. */
export async function createFlushed(path: string, content: Uint8Array | string, mode: number): Promise<void> {
  await changeAndFlush(await openFile(path, 'wx', mode), (file) => writeWhole(file, content));
}

/** Succeeds if nothing is there. */
export async function flushPath(path: string): Promise<void> {
  const file = unlessMissing(() => openSync(path, 'r'));
  if (file !== undefined) await changeAndFlush(file);
}

export function unlessMissing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}
