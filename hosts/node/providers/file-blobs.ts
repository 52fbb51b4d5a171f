import type { Blobs } from '../ports.js';
import type { Disk } from './disk.js';

const NAME = /^[A-Za-z0-9][A-Za-z0-9.-]{0,199}$/;

/** One private file for each value. */
export class FileBlobs implements Blobs {
  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
  ) {}

  get(name: string): Uint8Array | null {
    return this.disk.read(this.#path(name));
  }

  async put(name: string, bytes: Uint8Array): Promise<void> {
    await this.disk.makeFolder(this.folder);
    await this.disk.replace(this.#path(name), bytes);
  }

  list(): { name: string; size: number }[] {
    return this.disk.list(this.folder).flatMap(({ name, size }) => (NAME.test(name) ? [{ name, size }] : []));
  }

  async remove(name: string): Promise<void> {
    await this.disk.remove(this.#path(name));
  }

  #path(name: string): string {
    if (!NAME.test(name)) throw new Error('a blob name may hold only letters, digits, "." and "-"');
    return `${this.folder}/${name}`;
  }
}
