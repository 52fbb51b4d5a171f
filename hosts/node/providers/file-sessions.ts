import { parseUtf8, toUtf8 } from '../../portable/bytes.js';
import type { SessionStore } from '../ports.js';
import type { FileBlobs } from './file-blobs.js';

const FORMAT = 'forewrit-session/1';

/** One file for each tainted session, so memory does not grow with them. The stream's lock orders the writers. */
export class FileSessions implements SessionStore {
  constructor(private readonly files: FileBlobs) {}

  read(name: string): string[] {
    const bytes = this.files.get(name);
    if (!bytes) return [];
    const stored = parseUtf8<{ '@format': string; taints: string[] }>(bytes);
    if (stored['@format'] !== FORMAT) throw new Error(`the session file ${name} has an unknown format`);
    return stored.taints;
  }

  peek(name: string): string[] {
    return this.read(name);
  }

  async add(name: string, taints: string[]): Promise<void> {
    const all = [...new Set([...this.read(name), ...taints])].sort();
    await this.files.put(name, toUtf8(JSON.stringify({ '@format': FORMAT, taints: all })));
  }

  remove(name: string): Promise<void> {
    return this.files.remove(name);
  }
}
