// Turns a drop or a choice in a file dialog into sources.
import { ForewritError } from '../../portable/errors.js';
import type { Source } from './source.js';

const MAX_FILES = 50_000;
/** A whole project can be dropped. Nothing in these is read: cases are private, and the rest is never evidence. */
const SKIPPED_FOLDER = /(^|\/)(node_modules|\.git|\.forewrit\/(cases|salvage|artifacts))\//;

const sourceOf = (file: File, path: string): Source => ({ path, size: file.size, content: file });

function requireFew(count: number): void {
  if (count <= MAX_FILES) return;
  throw new ForewritError('TOO-MANY-FILES', 'that is over 50,000 files. Choose only the folder that holds the log');
}

export function chosenSources(files: Iterable<File>): Source[] {
  const all = Array.from(files, (file) => sourceOf(file, file.webkitRelativePath || file.name));
  const wanted = all.filter(({ path }) => !SKIPPED_FOLDER.test(path));
  requireFew(wanted.length);
  return wanted;
}

/** Call it during the event: a drop's items are gone afterwards. */
export async function droppedSources(transfer: DataTransfer): Promise<Source[]> {
  const items = [...transfer.items].filter(({ kind }) => kind === 'file');
  const dropped = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const sources: Source[] = [];
  for (const { entry, file } of dropped) {
    if (entry?.isDirectory) await walk(entry as FileSystemDirectoryEntry, sources);
    else if (file) sources.push(sourceOf(file, file.name));
  }
  return sources;
}

async function walk(folder: FileSystemDirectoryEntry, sources: Source[]): Promise<void> {
  if (SKIPPED_FOLDER.test(`${folder.fullPath}/`)) return;
  const reader = folder.createReader();
  // A reader gives a folder's entries in batches, and then an empty one.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return;
    for (const entry of entries) {
      if (entry.isDirectory) {
        await walk(entry as FileSystemDirectoryEntry, sources);
        continue;
      }
      const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
      requireFew(sources.push(sourceOf(file, entry.fullPath.slice(1))));
    }
  }
}
