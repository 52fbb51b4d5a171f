// The specification's control, inbox and outbox folders. Below each of them no link is followed.
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
} from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Files, MAX_BUNDLE_BYTES, MAX_FILE_BYTES, type Unread } from '../../portable/dispatch/judge.js';
import { native } from '../native.js';
import { realDisk, unlessMissing } from '../providers/real-disk.js';
import { CONTROL, REQUEST_ID, requestPaths } from './formats.js';
import type { Outbox } from './ports.js';
import { Stop } from './stop.js';

const IRREGULAR: Unread = { irregular: true };
/** One more than a bundle may have, which is enough for the core to refuse it. */
const MOST_ARTIFACTS = 257;
/** Opening a pipe would otherwise wait for a writer. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export function readRegularFile(path: string, limit: number = MAX_FILE_BYTES): Uint8Array | Unread | undefined {
  let file: number;
  try {
    file = openSync(path, READ_FLAGS);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ELOOP' || code === 'ENXIO') return IRREGULAR;
    if (code === 'ENOENT' || code === 'ENOTDIR' || code === 'ENAMETOOLONG') return undefined;
    throw error;
  }
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) return IRREGULAR;
    if (stats.size > limit) return { oversized: true };
    const bytes = Buffer.allocUnsafe(stats.size);
    return bytes.subarray(0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

/** Whether the folder is there. */
function requireRealFolder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) throw new Stop('FAIL', 'file_not_regular', `${path} is a symbolic link`);
  return stats?.isDirectory() ?? false;
}

const namesIn = (folder: string): string[] => (requireRealFolder(folder) ? readdirSync(folder) : []);

const withSignatures = (paths: string[]): string[] => paths.flatMap((path) => [path, `${path}.sig`]);

/** `paths` start with one folder's name, for which `root` stands. */
function readAll(root: string, paths: string[]): Files {
  const files: Files = {};
  let room = MAX_BUNDLE_BYTES;
  for (const path of paths) {
    const file = readRegularFile(root + path.slice(path.indexOf('/')), Math.min(room, MAX_FILE_BYTES));
    if (file) files[path] = file;
    if (file instanceof Uint8Array) room -= file.length;
  }
  return files;
}

export function readControlFolder(control: string): Files {
  const keys = namesIn(join(control, 'keys')).map((name) => `control/keys/${name}`);
  return readAll(control, [
    CONTROL.root,
    ...withSignatures([CONTROL.policy, CONTROL.registry, CONTROL.providers]),
    ...keys,
  ]);
}

export function readTlsFile(control: string, name: string): Uint8Array | undefined {
  const file = requireRealFolder(join(control, 'tls')) ? readRegularFile(join(control, 'tls', name)) : undefined;
  if (!file || file instanceof Uint8Array) return file;
  throw new Stop(
    'FAIL',
    'irregular' in file ? 'file_not_regular' : 'file_too_large',
    `the TLS file ${name} was not read`,
  );
}

export function readInbox(inbox: string, requestId: string): Files {
  if (!REQUEST_ID.test(requestId) || !requireRealFolder(join(inbox, requestId))) return {};
  requireRealFolder(join(inbox, requestId, 'authorization'));
  const paths = requestPaths(requestId);
  const artifacts = namesIn(join(inbox, requestId, 'artifacts'))
    .filter((name) => name.endsWith('.json'))
    .slice(0, MOST_ARTIFACTS)
    .map((name) => paths.artifacts + name);
  return readAll(inbox, [paths.action, ...withSignatures([paths.decision, paths.replay, ...artifacts])]);
}

/** Writes files under the folders that their paths start with, such as `{ control: '/etc/h018' }`. */
export async function writeFolders(folders: { control?: string; inbox?: string }, files: Files): Promise<void> {
  const targets = Object.entries(files as Record<string, string | Uint8Array>).map(([path, file]) => {
    const [first, ...rest] = path.split('/');
    const root = first === 'control' || first === 'inbox' ? folders[first] : undefined;
    if (!root || rest.includes('..')) throw new Error(`${JSON.stringify(path)} is in none of the given folders`);
    return { path: join(root, ...rest), bytes: Buffer.from(file) };
  });
  for (const folder of new Set(targets.map(({ path }) => dirname(path)))) await realDisk.makeFolder(folder, true);
  await Promise.all(targets.map(({ path, bytes }) => realDisk.replace(path, bytes, true)));
}

export function outboxFolder(folder: string): Outbox {
  async function prepare(): Promise<void> {
    if (!existsSync(folder)) {
      await mkdir(folder, { recursive: true, mode: 0o750 });
      await realDisk.flush(folder);
    }
    accessSync(join(folder, '/'), constants.W_OK | constants.X_OK);
  }
  return {
    prepare,

    async publish(name, decision, signature) {
      const [draft, final] = [join(folder, `.${name}.tmp`), join(folder, `${name}.json`)];
      // The signature goes first, so whoever sees a decision can verify it.
      const files = [
        { draft: `${draft}.sig`, path: `${final}.sig`, bytes: Buffer.from(signature) },
        { draft, path: final, bytes: decision },
      ];
      await prepare();
      try {
        await native().publish(folder, files, 0o640);
      } catch (error) {
        await Promise.allSettled(files.map((file) => rm(file.draft, { force: true })));
        throw error;
      }
      if (!readFileSync(final).equals(decision)) throw new Error(`${final} does not hold what was written to it`);
      return final;
    },

    names: () =>
      (unlessMissing(() => readdirSync(folder)) ?? []).flatMap((name) =>
        name.endsWith('.json') ? [name.slice(0, -5)] : [],
      ),

    read(name) {
      const path = join(folder, `${name}.json`);
      const decision = readRegularFile(path);
      return decision instanceof Uint8Array && existsSync(`${path}.sig`) ? decision : null;
    },
  };
}
