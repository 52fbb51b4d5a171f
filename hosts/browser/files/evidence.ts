// Sorts what was given by what it is. Nothing here is trusted: a wrong guess gives a refusal, never a verdict.
import { fromUtf8 } from '../../portable/bytes.js';
import type { SealedHead } from '../../portable/formats.js';
import { readRange, type Source } from './source.js';

export type Kind = 'trust' | 'log' | 'checkpoint' | 'proof' | 'bundle' | 'unused';

export interface Given extends Source {
  kind: Kind;
}

export interface Evidence {
  files: Given[];
  /** Only from `forewrit view`: the heads in the deployment's protected state. */
  protectedHeads: SealedHead[];
  /** Likewise: the logs of a fleet that it could not find. */
  absent: string[];
}

export const NO_EVIDENCE: Evidence = { files: [], protectedHeads: [], absent: [] };

const OPENING_BYTES = 512;
const FILES_AT_ONCE = 64;
/** The folder that holds an approval bundle, and a file's path inside it. */
export const BUNDLE_PATH = /^(|.*?\/)((?:control|inbox)\/.+)$/s;
/** A damaged segment must be reported and not passed over, so a name can make a file a log whatever it holds. */
const LOG_PATH = /(^|(^|\/)(log|fallback)\/)[^./][^/]*\.jsonl$|(^|\/)[0-9a-f]{16}(-fallback)?-\d{6,}\.jsonl$/;
const CHECKPOINT_OPENING = /^.+\r?\n\d+\r?\n[A-Za-z0-9+/]{43}=\r?\n/;
/** `forewrit verify` leaves these out of a project too. */
const ARCHIVED = /(^|\/)\.forewrit\/archive\//;
/** What macOS puts beside each file in an archive or on a shared drive. */
const MAC_METADATA = /(^|\/)\._[^/]*$/;

export const ofKind = (files: Given[], kind: Kind): Given[] => files.filter((file) => file.kind === kind);

export async function recognize(sources: Source[]): Promise<Given[]> {
  const plans = sources.filter(({ path }) => /(^|\/)inbox\/[^/]+\/action-plan\.json$/.test(path));
  const bundleFolders = new Set(plans.map(({ path }) => BUNDLE_PATH.exec(path)?.[1]));
  const kindOf = async (source: Source): Promise<Kind> => {
    const folder = BUNDLE_PATH.exec(source.path)?.[1];
    if (folder !== undefined && bundleFolders.has(folder)) return 'bundle';
    return kindByOpening(source.path, fromUtf8(await readRange(source, 0, OPENING_BYTES)));
  };
  const given: Given[] = [];
  for (let at = 0; at < sources.length; at += FILES_AT_ONCE) {
    const some = sources.slice(at, at + FILES_AT_ONCE);
    given.push(...(await Promise.all(some.map(async (source) => ({ ...source, kind: await kindOf(source) })))));
  }
  return given;
}

function kindByOpening(path: string, opening: string): Kind {
  const format = /"@format"\s*:\s*"forewrit-([a-z-]+)\//.exec(opening)?.[1];
  if (ARCHIVED.test(path) || MAC_METADATA.test(path) || format === 'case') return 'unused';
  if (format === 'trust' || format === 'proof' || format === 'log') return format;
  if (/(^|\/)trust\.json$/.test(path)) return 'trust';
  if (/(^|[./])checkpoint$/.test(path) || CHECKPOINT_OPENING.test(opening)) return 'checkpoint';
  return LOG_PATH.test(path) ? 'log' : 'unused';
}

const standsAlone = (files: Given[]): boolean => {
  const has = (kind: Kind): boolean => ofKind(files, kind).length > 0;
  return has('bundle') || (has('trust') && (has('log') || has('proof')));
};

const byName = new Intl.Collator('en', { numeric: true });

/** A second whole set replaces the first. Anything less is added, and takes the place of a file with the same path. */
export function withFiles(before: Evidence, added: Given[]): Evidence {
  const kept = standsAlone(before.files) && standsAlone(added) ? NO_EVIDENCE : before;
  // Checkpoints from different days often have one name, and each is a further demand on the log.
  const paths = new Set(added.filter(({ kind }) => kind !== 'checkpoint').map(({ path }) => path));
  const files = [...kept.files.filter(({ path }) => !paths.has(path)), ...added];
  return { ...kept, files: files.sort((left, right) => byName.compare(left.path, right.path)) };
}
