// Spent nonces, in one append-only file for each hour in which they may be forgotten. A claim is one line, so it is
// there whole or not at all. Each process keeps an index, and reads only what the others have added.
import { fromUtf8, toUtf8 } from '../../portable/bytes.js';
import { sha256Hex } from '../digest.js';
import type { NonceStore } from '../ports.js';
import type { Disk } from './disk.js';

const HOUR_MS = 3_600_000;
const LOCK_WAIT_MS = 5000;
const NAME = /^v1-(\d+)$/;

interface Journal {
  size: number;
  digests: Set<string>;
}

export class LocalNonces implements NonceStore {
  readonly #journals = new Map<string, Journal>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
  ) {}

  claim(nonces: string[], until: number, now: number): Promise<boolean> {
    const claimed = this.#queue.then(() => this.#claimLocked(nonces.map(sha256Hex), until, now));
    this.#queue = claimed.catch(() => {});
    return claimed;
  }

  async #claimLocked(digests: string[], until: number, now: number): Promise<boolean> {
    const release = await this.disk.lock(`${this.folder}.lock`, LOCK_WAIT_MS);
    if (!release) throw new Error('the nonce store is locked by a process that does not let go');
    try {
      await this.#catchUp(now);
      const journals = [...this.#journals.values()];
      const isSpent = (digest: string): boolean => journals.some((journal) => journal.digests.has(digest));
      if (digests.some(isSpent) || new Set(digests).size < digests.length) return false;
      const name = `v1-${Math.ceil(Math.max(until, now) / HOUR_MS)}`;
      const size = this.#journals.get(name)?.size ?? 0;
      if (size === 0) await this.disk.makeFolder(this.folder);
      // The newline before it ends whatever a crash tore.
      const line = toUtf8(`\n${digests.join(' ')}.\n`);
      const written = await this.disk.append(`${this.folder}/${name}`, size, line);
      if (Buffer.compare(written, line) !== 0) throw new Error('a nonce was not stored as it was written');
      return true;
    } finally {
      release();
    }
  }

  async #catchUp(now: number): Promise<void> {
    const files = this.disk.list(this.folder).filter(({ name }) => NAME.test(name));
    for (const name of this.#journals.keys())
      if (!files.some((file) => file.name === name)) this.#journals.delete(name);
    for (const { name, size } of files) {
      if (Number(NAME.exec(name)?.[1]) * HOUR_MS < now) {
        await this.disk.remove(`${this.folder}/${name}`);
        this.#journals.delete(name);
        continue;
      }
      const journal = this.#journals.get(name) ?? { size: 0, digests: new Set() };
      const from = size < journal.size ? 0 : journal.size;
      const added = size > from ? this.disk.read(`${this.folder}/${name}`, from, size - from) : null;
      for (const line of added ? fromUtf8(added).split('\n') : []) {
        if (line.endsWith('.')) for (const digest of line.slice(0, -1).split(' ')) journal.digests.add(digest);
      }
      this.#journals.set(name, { size, digests: journal.digests });
    }
  }
}
