import { isUtf8 } from 'node:buffer';
import { lstatSync, readdirSync, readlinkSync } from 'node:fs';

const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 4096;
/** Anything outside ASCII, and the three ASCII characters that have another spelling. */
const HAS_OTHER_SPELLING = /[^\0-\x7f]|[K;`]/;

/** Something that exists. The root's path is empty. */
interface Entry {
  path: string;
  parent: Entry | undefined;
  /** If it is a link. */
  target?: string;
  /** Null for a name that is not there. */
  children: Map<string, Entry | null>;
  /** Its names by their composed form. */
  spellings?: Map<string, string>;
}

/** Looks at each name on the disk once, so its answers are those of one moment. Keep it no longer than a commit. */
export class RealPaths {
  readonly #root: Entry = { path: '', parent: undefined, children: new Map() };

  /** Where an absolute path leads, even if its end does not exist yet. Undefined where that cannot be told. */
  of(path: string): string | undefined {
    if (path.length > MAX_PATH_LENGTH || path.includes('\0')) return undefined;
    try {
      const real = this.#walk(path);
      return real !== undefined && real.length <= MAX_PATH_LENGTH ? real : undefined;
    } catch {
      return undefined;
    }
  }

  /** As the kernel walks: a link is followed before the `..` after it, and a dangling one still leads somewhere. */
  #walk(path: string): string | undefined {
    const ahead = path.split('/').reverse();
    const missing: string[] = [];
    let reached = this.#root;
    let links = 0;
    for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      if (name === '..' && missing.pop() === undefined) reached = reached.parent ?? reached;
      if (name === '' || name === '.' || name === '..') continue;
      const next = missing.length > 0 ? null : (childOf(reached, name) ?? childBySpelling(reached, name));
      if (!next) missing.push(name);
      else if (next.target === undefined) reached = next;
      else if (++links > MAX_LINKS) return undefined;
      else {
        if (next.target.startsWith('/')) reached = this.#root;
        ahead.push(...next.target.split('/').reverse());
      }
    }
    return [reached.path, ...missing].join('/') || '/';
  }
}

function childOf(parent: Entry, name: string): Entry | null {
  const known = parent.children.get(name);
  if (known !== undefined) return known;
  const path = `${parent.path}/${name}`;
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const child: Entry | null = stats ? { path, parent, children: new Map() } : null;
  if (child && stats?.isSymbolicLink()) {
    const target = readlinkSync(path, 'buffer');
    // Decoding it would give the name of some other entry.
    if (!isUtf8(target)) throw new Error('a link leads to a name that is not text');
    child.target = target.toString();
  }
  parent.children.set(name, child);
  return child;
}

/** Some tools open a missing name by another Unicode spelling of it, so the one that exists is what gets judged. */
function childBySpelling(parent: Entry, name: string): Entry | null {
  if (!HAS_OTHER_SPELLING.test(name)) return null;
  parent.spellings ??= new Map(readdirSync(`${parent.path}/`).map((entry) => [entry.normalize('NFC'), entry]));
  const existing = parent.spellings.get(name.normalize('NFC'));
  return existing === undefined ? null : childOf(parent, existing);
}

/** One text for all the spellings and letter cases of a path. */
export function foldPath(path: string): string {
  return path.normalize('NFD').toLowerCase().toUpperCase().toLowerCase().normalize('NFC');
}
