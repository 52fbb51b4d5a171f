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

/** A dropped file or folder, by either of the two interfaces that browsers have for them. */
type Dropped = FileSystemHandle | FileSystemEntry;

type HandleItem = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle | null> };

/** Call it during the event: a drop's items are gone afterwards. */
export async function droppedSources(transfer: DataTransfer): Promise<Source[]> {
  const items: HandleItem[] = [...transfer.items].filter(({ kind }) => kind === 'file');
  const dropped = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    // Chromium refuses to read an entry for a page from disk, and other browsers have no handles.
    return entry?.isDirectory ? (item.getAsFileSystemHandle?.() ?? entry) : item.getAsFile();
  });
  const sources: Source[] = [];
  for (const item of await Promise.all(dropped)) {
    if (item instanceof File) sources.push(sourceOf(item, item.name));
    else if (item) await walk(item, item.name, sources);
  }
  return sources;
}

async function walk(item: Dropped, path: string, sources: Source[]): Promise<void> {
  if (SKIPPED_FOLDER.test(`${path}/`)) return;
  const isFile = 'kind' in item ? item.kind === 'file' : item.isFile;
  if (isFile) return requireFew(sources.push(sourceOf(await fileOf(item), path)));
  for await (const child of childrenOf(item)) await walk(child, `${path}/${child.name}`, sources);
}

function fileOf(item: Dropped): Promise<File> {
  if ('kind' in item) return (item as FileSystemFileHandle).getFile();
  return new Promise((resolve, reject) => (item as FileSystemFileEntry).file(resolve, reject));
}

async function* childrenOf(folder: Dropped): AsyncGenerator<Dropped> {
  if ('kind' in folder) return yield* (folder as FileSystemDirectoryHandle).values();
  const reader = (folder as FileSystemDirectoryEntry).createReader();
  // A reader gives a folder's entries in batches, and then an empty one.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return;
    yield* entries;
  }
}
