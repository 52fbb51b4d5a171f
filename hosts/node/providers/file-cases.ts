import type { Awaitable, CaseFile, Cases } from '../ports.js';
import type { Disk } from './disk.js';

const NAME = /^([0-9a-f]{16})-(primary|fallback)-(\d{6,15})-\d{4}-\d\d-\d\d\.jsonl$/;

/** One file for each segment and day, so that pruning and retention both remove whole files. */
export function caseFileName(store: string, segment: number, time: number): string {
  const day = new Date(time).toISOString().slice(0, 10);
  return `${store.replace('/', '-')}-${String(segment).padStart(6, '0')}-${day}.jsonl`;
}

export class FileCases implements Cases {
  readonly #unflushed = new Set<string>();

  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
  ) {}

  append(store: string, segment: number, time: number, lines: Uint8Array): Awaitable<void> {
    const path = `${this.folder}/${caseFileName(store, segment, time)}`;
    const add = (): void => {
      this.disk.addLines(path, lines);
      this.#unflushed.add(path);
    };
    try {
      add();
    } catch (error) {
      // People may delete cases, folder and all.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      return this.disk.makeFolder(this.folder).then(add);
    }
  }

  async flush(): Promise<void> {
    const paths = [...this.#unflushed];
    if (paths.length > 0) await this.disk.makeFolder(this.folder);
    // One at a time, so that a file whose flush fails does not take the rest with it.
    for (const path of paths) {
      this.#unflushed.delete(path);
      await this.disk.flush(path);
    }
  }

  files(): CaseFile[] {
    const files = this.disk.list(this.folder).flatMap(({ name, modified }) => {
      const [, stream, kind, segment] = NAME.exec(name) ?? [];
      return stream ? [{ name, store: `${stream}/${kind}`, segment: Number(segment), modified }] : [];
    });
    return files.sort((left, right) => left.name.localeCompare(right.name, 'en', { numeric: true }));
  }

  read(name: string, offset: number, length: number): Uint8Array | null {
    return this.disk.read(`${this.folder}/${name}`, offset, length);
  }

  remove(name: string): Promise<void> {
    return this.disk.remove(`${this.folder}/${name}`);
  }
}
