// The folder that pruned segments and their cases go to. Nothing in it is ever replaced by something else.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, lstatSync, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ForewritError } from '../../portable/errors.js';
import type { Layout } from '../layout.js';
import { realDisk } from '../providers/real-disk.js';

export interface Original {
  name: string;
  chunks: AsyncIterable<Uint8Array>;
  mode: number;
  /** Its SHA-256, where the copy must be of bytes that were verified earlier. */
  digest?: string;
  /** Kept, because retention counts from it. */
  modified?: number;
}

/** An archive has its segments at the top, and their cases in a folder. */
export const archivedCases = (archive: string): string => join(archive, 'cases');

/** A file would be taken for its own copy, and then removed. */
export function requireApart(archive: string, { primary, fallback, cases }: Layout): void {
  const identify = (path: string): string | undefined => {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.dev} ${stats.ino}`;
  };
  if (statSync(archive, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new ForewritError('ARCHIVE-INVALID', `${archive} is not a folder. Name one with --archive`);
  const live = [primary, fallback, cases].map((path) => identify(path) ?? path);
  if ([archive, archivedCases(archive)].some((path) => live.includes(identify(path) ?? path)))
    throw new ForewritError('ARCHIVE-INVALID', `${archive} holds the live log or cases. Name a folder of its own`);
}

/** When this resolves, the folder durably holds exactly those bytes under that name, and they have been read back. */
export async function copyInto(folder: string, original: Original): Promise<void> {
  const target = join(folder, original.name);
  const partial = `.${original.name}.partial-`;
  for (const { name } of realDisk.list(folder))
    if (name.startsWith(partial)) await rm(join(folder, name), { force: true });
  const temporary = join(folder, partial + randomUUID());
  try {
    const digest = await write(temporary, original);
    if (digest !== (original.digest ?? digest))
      throw new ForewritError('LOG-CHANGED', `${original.name} changed after it was verified. Run \`forewrit verify\``);
    const existing = lstatSync(target, { throwIfNoEntry: false });
    // A link may lead to the original, which is about to go.
    if (existing && !(existing.isFile() && (await digestOf(target)) === digest))
      throw new ForewritError(
        'ARCHIVE-CONFLICT',
        `${target} exists and is not a copy. Move it aside, or name another --archive`,
      );
    if (!existing) await rename(temporary, target);
    await realDisk.flush(target);
    if ((await digestOf(target)) !== digest)
      throw new ForewritError('ARCHIVE-NOT-WRITTEN', `${target} does not hold what was written to it. Check its disk`);
  } finally {
    await rm(temporary, { force: true });
  }
}

async function write(path: string, { chunks, mode, modified }: Original): Promise<string> {
  const hash = createHash('sha256');
  const file = await open(path, 'wx', mode);
  try {
    for await (const chunk of chunks) {
      hash.update(chunk);
      await file.writeFile(chunk);
    }
    if (modified !== undefined) await file.utimes(modified / 1000, modified / 1000);
    await file.sync();
  } finally {
    await file.close();
  }
  return hash.digest('hex');
}

async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}
