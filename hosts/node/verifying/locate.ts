// From the paths that a person names to the files that they mean.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ForewritError } from '../../portable/errors.js';
import type { Trust } from '../../portable/trust.js';
import { openTrust, ROOT_MISMATCH } from '../../portable/verify-log.js';
import { projectLayout } from '../layout.js';
import { nodePlatform } from '../platform.js';
import { unlessMissing } from '../providers/real-disk.js';
import { type LogSource, ownLog, unprotected } from './own-log.js';
import { fileSegment, type Segment, segmentsIn } from './segments.js';

const MAX_SMALL_FILE_BYTES = 64 << 20;
const CHECKPOINT_NAME = /(^|\.)checkpoint$/;

/** What people name in place of a log. To call one of these faulty would blame a log that was never read. */
const NOT_LOGS: [RegExp, string][] = [
  [CHECKPOINT_NAME, 'a checkpoint. Name the log, and give this to `forewrit verify` as --checkpoint'],
  [/^trust\.json$/, 'a trust file. Name the log, and give this as --trust'],
  [/\.(zip|tar|tgz|gz|xz|zst|bz2|7z)$/i, 'packed. Unpack it, and name the folder'],
];

export interface Located {
  source: LogSource;
  trustPath: string;
  /** Those that an export holds. */
  checkpointPaths: string[];
}

/** Reads a trust file, checkpoint, proof or the like. */
export function readSmallFile(path: string, what: string): Uint8Array {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw new ForewritError('FILE-MISSING', `there is no ${what} at ${path}`);
  if (stats.size > MAX_SMALL_FILE_BYTES)
    throw new ForewritError('FILE-TOO-LARGE', `${path} is over the limit of 64 MiB for a ${what}`);
  return readFileSync(path);
}

/** The trust file that came with a path: in its folder or the two above, or else the project's. */
export function trustNear(path: string, dir: string): string {
  const start = statSync(path).isDirectory() ? resolve(path) : dirname(resolve(path));
  const candidates = [dataFolder(start), dirname(start), dirname(dirname(start))].map((at) => join(at, 'trust.json'));
  const found = [...candidates, projectLayout(dir).trust].find((candidate) => existsSync(candidate));
  if (found) return found;
  throw new ForewritError('TRUST-MISSING', `no trust.json was found beside ${path}. Name one with --trust`);
}

/** `committedOnly` applies to the project's own log. Close the source, or pass the result to `withLog`. */
export async function locate(paths: string[], dir: string, trust?: string, committedOnly = false): Promise<Located> {
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw new ForewritError('FILE-MISSING', `there is no file or folder at ${missing}`);
  if (paths.length === 0 && isExport(dir)) return locate([dir], dir, trust);
  if (paths.length === 0 || (trust === undefined && paths.every((path) => isOwnLog(path, dir)))) {
    return {
      source: await ownLog(dir, committedOnly),
      trustPath: trust ?? projectLayout(dir).trust,
      checkpointPaths: [],
    };
  }
  const segments = paths.flatMap(segmentsAt);
  if (segments.length === 0)
    throw new ForewritError('LOG-MISSING', `there is no .jsonl file in ${paths.join(' or ')}. Name a log's folder`);
  return {
    source: unprotected(segments),
    trustPath: trust ?? trustNear(paths[0] as string, dir),
    checkpointPaths: paths.flatMap(checkpointsAt),
  };
}

export async function trustOf({ source, trustPath }: Located, root?: string): Promise<Trust> {
  const trust = await openTrust(nodePlatform(), { trust: readSmallFile(trustPath, 'trust file'), root });
  if (source.protectedRoot === undefined || trust.summary.fingerprints.includes(source.protectedRoot)) return trust;
  throw new ForewritError(
    ROOT_MISMATCH,
    `${trustPath} does not have the root that protected state holds. Restore it from version control`,
  );
}

export async function withLog<Result>(
  located: Located,
  work: (trust: Trust, source: LogSource) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(await trustOf(located), located.source);
  } finally {
    await located.source.close();
  }
}

/** `wanted` is a store, or its stream, or `fallback`. */
export function chooseLog<Log extends { store: string }>(logs: Log[], wanted = 'primary'): Log {
  const fits = ({ store }: Log): boolean =>
    [wanted, `${wanted}/primary`].includes(store) || store.endsWith(`/${wanted}`);
  const [first, second] = logs.filter(fits);
  if (first && !second) return first;
  if (logs.length === 0) throw new ForewritError('LOG-MISSING', 'there is no log here. Run `forewrit verify`');
  const choices = logs.map(({ store }) => store).join(', ');
  throw new ForewritError('USAGE', `say which log is meant, with --store and one of: ${choices}`);
}

function isOwnLog(path: string, dir: string): boolean {
  const layout = projectLayout(dir);
  const own = [layout.dir, layout.data, layout.primary].map((folder) => unlessMissing(() => realpathSync(folder)));
  return existsSync(layout.trust) && own.includes(realpathSync(path));
}

const isExport = (folder: string): boolean =>
  dataFolder(folder) === folder && ['trust.json', 'log'].every((name) => existsSync(join(folder, name)));

const dataFolder = (folder: string): string =>
  existsSync(join(folder, '.forewrit')) ? join(folder, '.forewrit') : folder;

function segmentsAt(path: string): Segment[] {
  const stats = statSync(path);
  if (stats.isFile()) {
    const mistake = NOT_LOGS.find(([name]) => name.test(basename(path)));
    if (mistake) throw new ForewritError('USAGE', `${path} is ${mistake[1]}`);
    return [fileSegment(path, stats.size)];
  }
  if (!stats.isDirectory())
    throw new ForewritError('USAGE', `${path} is neither a file nor a folder. Save the log to a file first`);
  const data = dataFolder(path);
  const nested = ['log', 'fallback'].flatMap((name) => segmentsIn(join(data, name)));
  return nested.length > 0 ? nested : segmentsIn(path);
}

function checkpointsAt(path: string): string[] {
  const files = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [];
  return files.filter((file) => CHECKPOINT_NAME.test(basename(file))).sort();
}
