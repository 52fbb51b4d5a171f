import { lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 4096;
/** Anything outside ASCII, and the three ASCII characters that have another spelling. */
const HAS_OTHER_SPELLING = /[^\0-\x7f]|[K;`]/;

/** Where an absolute path leads, even if its end does not exist yet. Undefined where that cannot be told. */
export function realPath(path: string): string | undefined {
  if (path.length > MAX_PATH_LENGTH || path.includes('\0')) return undefined;
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') return undefined;
  }
  try {
    return walk(path);
  } catch {
    return undefined;
  }
}

/** As the kernel walks: a link is followed before the `..` after it, and a dangling one still leads somewhere. */
function walk(path: string): string | undefined {
  const ahead = path.split('/').reverse();
  let reached = '/';
  let links = 0;
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    if (name === '..') reached = dirname(reached);
    if (name === '' || name === '.' || name === '..') continue;
    const next = join(reached, existingSpelling(reached, name));
    if (!lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      reached = next;
      continue;
    }
    if (++links > MAX_LINKS) return undefined;
    const target = readlinkSync(next);
    if (target.startsWith('/')) reached = '/';
    ahead.push(...target.split('/').reverse());
  }
  return reached;
}

/** Some tools open a missing name by another Unicode spelling of it, so the one that exists is what gets judged. */
function existingSpelling(folder: string, name: string): string {
  const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  if (!HAS_OTHER_SPELLING.test(name) || exists(join(folder, name)) || !exists(folder)) return name;
  const composed = name.normalize('NFC');
  return readdirSync(folder).find((entry) => entry.normalize('NFC') === composed) ?? name;
}

/** One text for all the spellings and letter cases of a path. */
export function foldPath(path: string): string {
  return path.normalize('NFD').toLowerCase().toUpperCase().toLowerCase().normalize('NFC');
}
