// A file system with a cache and a platter. It promises only what POSIX does: a file's bytes last once the file has
// been flushed, and its name once its folder has. Byte arrays are never changed, so they can be shared.
const SECTOR_BYTES = 512;
const EMPTY = new Uint8Array();

export class File {
  cache = EMPTY;
  platter = EMPTY;
  /** The ranges of the cache that the next flush writes. */
  #dirty = [];
  /** Whether the cache shows bytes that no flush will write. */
  #deceives = false;

  write(offset, bytes) {
    this.cache = resized(this.cache, Math.max(this.cache.length, offset + bytes.length));
    this.cache.set(bytes, offset);
    this.#dirty.push([offset, offset + bytes.length]);
  }

  truncate(size) {
    this.cache = resized(this.cache, size);
  }

  flush() {
    this.platter = this.#deceives ? this.#writtenBack(this.cache.length, () => true) : this.cache;
    this.#dirty = [];
  }

  /** As on Linux, the pages count as clean afterwards, whether or not they were written. */
  failFlush(random) {
    this.platter = this.#partlyWrittenBack(random);
    this.#dirty = [];
    this.#deceives = true;
  }

  /** Memory runs short, and what only the cache had is gone. The size stays, since the inode does. */
  evict() {
    if (!this.#deceives || this.#dirty.length > 0) return;
    this.cache = resized(this.platter, this.cache.length);
  }

  afterPowerLoss(random) {
    return File.holding(this.cache === this.platter ? this.cache : this.#partlyWrittenBack(random));
  }

  copy() {
    return File.holding(this.cache);
  }

  static holding(bytes) {
    return Object.assign(new File(), { cache: bytes, platter: bytes });
  }

  #partlyWrittenBack(random) {
    const [before, after] = [this.platter.length, this.cache.length];
    const size = random.pick([before, after, after > before ? before + random.below(after - before) : after]);
    const share = random.pick([0, 0.5, 1]);
    return this.#writtenBack(size, () => random.chance(share));
  }

  #writtenBack(size, reachesPlatter) {
    const bytes = resized(this.platter, size);
    for (const [from, to] of this.#dirty) {
      for (let at = from, next; at < Math.min(to, size); at = next) {
        next = Math.min(to, size, at - (at % SECTOR_BYTES) + SECTOR_BYTES);
        if (reachesPlatter()) bytes.set(this.cache.subarray(at, next), at);
      }
    }
    return bytes;
  }
}

function resized(bytes, size) {
  const pooled = Buffer.allocUnsafe(size).fill(0, Math.min(size, bytes.length));
  pooled.set(bytes.length > size ? bytes.subarray(0, size) : bytes);
  return new Uint8Array(pooled.buffer, pooled.byteOffset, size);
}

const splitPaths = new Map();

function namesIn(path) {
  if (splitPaths.size > 1000) splitPaths.clear();
  if (!splitPaths.has(path)) splitPaths.set(path, path.split('/').filter(Boolean));
  return splitPaths.get(path);
}

export class Folder {
  cache = new Map();
  platter = new Map();

  flush() {
    this.platter = new Map(this.cache);
  }

  failFlush() {}

  evict() {
    for (const entry of this.cache.values()) entry.evict();
  }

  /** Each change to a name since the last flush is kept or lost by itself. */
  afterPowerLoss(random) {
    const names = new Set([...this.cache.keys(), ...this.platter.keys()]);
    return Folder.#holding(
      [...names].map((name) => {
        const [newer, older] = [this.cache.get(name), this.platter.get(name)];
        return [name, (newer === older || random.chance(0.5) ? newer : older)?.afterPowerLoss(random)];
      }),
    );
  }

  /** What the cache shows, flushed. */
  copy() {
    return Folder.#holding([...this.cache].map(([name, entry]) => [name, entry.copy()]));
  }

  /** With the view `platter`, only what is sure to survive a loss of power. */
  find(path, view = 'cache') {
    let entry = this;
    for (const name of namesIn(path)) entry = entry?.[view].get(name);
    return entry;
  }

  /** The bytes of each file in a folder, by name. */
  filesIn(path, view = 'cache') {
    return new Map([...(this.find(path, view)?.[view] ?? [])].map(([name, file]) => [name, file[view]]));
  }

  static #holding(entries) {
    const folder = new Folder();
    folder.cache = new Map(entries.filter(([, entry]) => entry));
    folder.flush();
    return folder;
  }
}
