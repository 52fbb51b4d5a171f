import { basename, dirname } from 'node:path';
import { concat } from '../../portable/bytes.js';
import type { Disk } from './disk.js';

interface MemoryFile {
  /** Grows by doubling. Only the first `size` bytes count. */
  buffer: Uint8Array;
  size: number;
  modified: number;
}

type Waiter = (letGo: (() => void) | null) => void;

/** Files that last as long as the object does, for one process. */
export class MemoryDisk implements Disk {
  readonly #files = new Map<string, MemoryFile>();
  /** Has an entry for each lock that is held. */
  readonly #lockWaiters = new Map<string, Set<Waiter>>();

  read(path: string, offset = 0, length = Number.POSITIVE_INFINITY): Uint8Array | null {
    const file = this.#files.get(path);
    return file ? file.buffer.slice(Math.min(offset, file.size), Math.min(offset + length, file.size)) : null;
  }

  list(folder: string): ReturnType<Disk['list']> {
    const inFolder = [...this.#files].filter(([path]) => dirname(path) === folder);
    return inFolder.map(([path, { size, modified }]) => ({ name: basename(path), size, modified }));
  }

  identify(folder: string): string {
    return folder;
  }

  async makeFolder(): Promise<void> {}

  async append(path: string, offset: number, bytes: Uint8Array): Promise<Uint8Array> {
    if (this.#sizeOf(path) !== offset) throw new Error(`${path} does not end at ${offset}`);
    this.#write(path, offset, bytes);
    return this.read(path, offset) as Uint8Array;
  }

  async overwrite(path: string, offset: number, bytes: Uint8Array, expected: Uint8Array | null): Promise<boolean> {
    if (!this.#files.has(path)) throw new Error(`${path} is not there`);
    if (expected && Buffer.compare(expected, this.read(path) as Uint8Array) !== 0) return false;
    this.#write(path, offset, bytes);
    return true;
  }

  async replace(path: string, bytes: Uint8Array): Promise<void> {
    this.#files.delete(path);
    this.#write(path, 0, bytes);
  }

  async truncate(path: string, size: number): Promise<void> {
    await this.replace(path, this.read(path, 0, size) as Uint8Array);
  }

  async remove(path: string): Promise<void> {
    this.#files.delete(path);
  }

  addLines(path: string, lines: Uint8Array): void {
    this.#write(path, this.#sizeOf(path), lines);
  }

  async flush(): Promise<void> {}

  lock(path: string, milliseconds: number): ReturnType<Disk['lock']> {
    const waiters = this.#lockWaiters.get(path);
    const letGo = (): void => {
      const [next] = this.#lockWaiters.get(path) ?? [];
      if (next) next(letGo);
      else this.#lockWaiters.delete(path);
    };
    if (!waiters) {
      this.#lockWaiters.set(path, new Set());
      return letGo;
    }
    return new Promise((resolve) => {
      const answer: Waiter = (given) => {
        waiters.delete(answer);
        clearTimeout(timer);
        resolve(given);
      };
      const timer = setTimeout(answer, milliseconds, null);
      waiters.add(answer);
    });
  }

  #sizeOf(path: string): number {
    return this.#files.get(path)?.size ?? 0;
  }

  #write(path: string, offset: number, bytes: Uint8Array): void {
    const file = this.#files.get(path) ?? { buffer: new Uint8Array(), size: 0, modified: 0 };
    const size = Math.max(file.size, offset + bytes.length);
    if (size > file.buffer.length) file.buffer = concat([file.buffer, new Uint8Array(size)]);
    file.buffer.set(bytes, offset);
    this.#files.set(path, Object.assign(file, { size, modified: Date.now() }));
  }
}
