// What real-disk.js imports, for one simulated process: the parts of node:fs that it uses, and the addon, which makes
// the same calls in the same order as native/files.cc. Each call that can block is a step, so a crash can precede it.
import { basename, dirname } from 'node:path';
import { failure } from './faults.js';
import { File, Folder } from './volume.js';

const OVERWRITE_PATIENCE_MS = 1000;
/** A waiter is woken as soon as the lock is free, so longer slices than the real ones only save steps. */
const LOCK_SLICE_MS = 250;
/** Where the gate claims to notice a write that went wrong without an error. */
const READ_BACK = /\/(log|fallback|salvage|artifacts|nonces)\//;

export function systemCalls(world, owner) {
  const { faults, random, scheduler, locks } = world;
  const omits = world.production.addonOmits;

  function step(call, path) {
    world.trace?.(`${owner.name} ${call} ${path}`);
    return scheduler.sleep(
      faults.strikes('slow disk', `${call} ${path}`) ? faults.lateness() : random.below(8) / 16,
      owner,
    );
  }

  function find(path) {
    const entry = world.root.find(path);
    if (!entry) throw failure('ENOENT');
    return entry;
  }

  function create(path, entry = new File()) {
    const folder = find(dirname(path));
    if (faults.strikes('full disk', path)) throw failure('ENOSPC');
    folder.cache.set(basename(path), entry);
    return entry;
  }

  function write(path, file, offset, bytes) {
    const grows = offset + bytes.length > file.cache.length;
    const isFull = grows && faults.strikes('full disk', path);
    if (isFull || faults.strikes('torn write', path)) {
      file.write(offset, bytes.subarray(0, random.below(bytes.length + 1)));
      if (isFull) throw failure('ENOSPC');
      world.kill(owner);
    } else if (grows && READ_BACK.test(path) && faults.strikes('garbled write', path)) {
      file.write(offset, new Uint8Array(bytes).fill(0x23, 4, 8));
    } else file.write(offset, bytes);
  }

  async function flush(path, entry) {
    await step('flush', path);
    if (faults.strikes('failed flush', path)) {
      entry.failFlush(random);
      world.failedFlushes.add(dirname(path));
      throw failure('EIO');
    }
    entry.flush();
    await step('flushed', path);
  }

  const held = new Map();
  let lastDescriptor = 0;
  function descriptorOf(letGo) {
    if (letGo) held.set(++lastDescriptor, letGo);
    return letGo ? lastDescriptor : -1;
  }

  const addon = {
    read(path, offset, length) {
      if (faults.strikes('failed read', path)) throw failure('EIO');
      return world.root.find(path)?.cache.subarray(offset, offset + length) ?? null;
    },
    async append(path, folder, offset, bytes) {
      await step('append', path);
      const file = offset === 0 ? (world.root.find(path) ?? create(path)) : find(path);
      if (file.cache.length !== offset) throw failure('ETAIL');
      await step('write', path);
      write(path, file, file.cache.length, bytes);
      if (omits !== 'file flush') await flush(path, file);
      if (omits !== 'folder flush') await flush(folder, find(folder));
      return omits === 'read-back' ? bytes : file.cache.subarray(offset);
    },
    async overwrite(path, offset, bytes, expected) {
      await step('overwrite', path);
      const file = find(path);
      const letGo = await locks.takeWithin(path, owner, OVERWRITE_PATIENCE_MS);
      if (!letGo) throw failure('EBUSY');
      try {
        if (expected && Buffer.compare(expected, file.cache) !== 0) return false;
        write(path, file, offset, bytes);
        await (omits === 'overwrite flush' ? step('written', path) : flush(path, file));
        return true;
      } finally {
        letGo();
      }
    },
    tryLock: (path) => descriptorOf(locks.tryTake(path, owner)),
    lockWithin: async (path) => descriptorOf(await locks.takeWithin(path, owner, LOCK_SLICE_MS)),
    unlock: (descriptor) => held.get(descriptor)(),
  };

  const promises = {
    async mkdir(path) {
      await step('mkdir', path);
      const missing = [];
      for (let folder = path; !world.root.find(folder); folder = dirname(folder)) missing.unshift(folder);
      for (const folder of missing) create(folder, new Folder());
      return missing[0];
    },
    async open(path, flags) {
      if (flags === 'wx') await step('create', path);
      const entry = flags === 'wx' ? create(path) : find(path);
      return {
        async writeFile(bytes) {
          write(path, entry, 0, bytes);
          await step('written', path);
        },
        async truncate(size) {
          await step('truncate', path);
          world.promises?.beforeCut(path, entry.cache.subarray(size));
          entry.truncate(size);
        },
        sync: () => flush(path, entry),
        close() {},
      };
    },
    async rename(from, to) {
      await step('rename', to);
      find(dirname(to)).cache.set(basename(to), find(from));
      find(dirname(from)).cache.delete(basename(from));
    },
    async rm(path) {
      await step('remove', path);
      const file = world.root.find(path);
      if (!file) return;
      world.promises?.beforeCut(path, file.cache);
      find(dirname(path)).cache.delete(basename(path));
    },
  };

  const sync = {
    readdirSync: (path) => [...find(path).cache.keys()],
    realpathSync: (path) => path,
    statSync(path) {
      const entry = world.root.find(path);
      return entry && { isFile: () => entry instanceof File, size: entry.cache.length, mtimeMs: 0 };
    },
    openSync: (path) => ({ path, file: world.root.find(path) ?? create(path) }),
    fstatSync: ({ file }) => ({ size: file.cache.length }),
    readSync: ({ file }, into, at, length, offset) => into.set(file.cache.subarray(offset, offset + length), at),
    writeFileSync: ({ path, file }, data) => write(path, file, file.cache.length, Buffer.from(data)),
    closeSync() {},
  };

  return { addon, promises, sync, performance: { now: () => scheduler.now } };
}
