// Each flush and read-back of the gate, as a removal from its built module, with the faults that make it matter.
// The addon is C++, so its three flushes and its read-back are removed from the stand-in in system-calls.js.
const CALLS = { call: 1 };
const BUSY = { call: 4, publish: 1 };
const under = (aimed, actions = CALLS) => ({ aimed, actions, isAttended: false });
const NO_FAULT = under({}, BUSY);

export const MUTATIONS = {
  "the flush of an append's file": { addonOmits: 'file flush', faults: NO_FAULT },
  "the flush of an append's folder": { addonOmits: 'folder flush', faults: NO_FAULT },
  'the flush of protected state': { addonOmits: 'overwrite flush', faults: NO_FAULT },
  "the addon's read-back of an append": { addonOmits: 'read-back', faults: under({ 'garbled write': [0.2] }) },
  'the comparison of an append with what was read back': {
    file: 'evidence/commit.js',
    remove: ' || Buffer.compare(stored, bytes) !== 0',
    faults: under({ 'garbled write': [0.2] }),
  },
  "the second reading of the log's tail": {
    file: 'evidence/commit.js',
    remove: 'await this.follower.compare(cursor) !== "agrees"',
    insert: 'false',
    faults: under({ 'false acknowledgment': [0.2] }),
  },
  "the check of the signer's signature": {
    file: 'evidence/commit.js',
    remove: '!claims.every(checkNow) || ',
    faults: under({ 'wrong signature': [0.2] }),
  },
  'the read-back of protected state': {
    file: 'evidence/coordinator.js',
    remove: '!refused && isStored()',
    insert: '!refused',
    faults: under({ 'false acknowledgment': [0.2] }),
  },
  'the fence after an uncertain advance': {
    file: 'evidence/coordinator.js',
    remove: 'this.snapshot.state.stream.worker > from.stream.worker && ',
    faults: under({ 'false acknowledgment': [0.8, /state.fence/], 'failed flush': [0.3, /state.state/] }),
  },
  'the read-back after a fence': {
    file: 'evidence/coordinator.js',
    remove: 'from.stream.worker && isStored()',
    insert: 'from.stream.worker',
    faults: under({ 'false acknowledgment': [0.2] }),
  },
  'the read-back of the latch': {
    file: 'evidence/coordinator.js',
    remove: 'if (!holds()) throw',
    insert: 'if (false) throw',
    faults: under({ 'false acknowledgment': [0.5, /latch.set|append/] }),
  },
  'the flush of state that another process left': {
    file: 'evidence/coordinator.js',
    remove: 'this.providers.state.secure()',
    insert: 'undefined',
    faults: under({ 'failed flush': [0.7, /state.state/], eviction: [0.1], kill: [0.02] }),
  },
  "the flush of a slot before its twin's is overwritten": {
    file: 'providers/slot-file.js',
    remove: 'if (!current.durable) await this.secure();',
    faults: under({ 'failed flush': [0.5, /state.state/], 'power loss': [0.05] }),
  },
  'the read-back of a release or a side file': {
    file: 'evidence/put-checked.js',
    remove: 'stored instanceof Uint8Array && Buffer.compare(stored, bytes) === 0',
    insert: 'true',
    faults: under({ 'garbled write': [0.7, /artifacts|salvage/] }, BUSY),
  },
  'the rewriting of an adopted commit': {
    file: 'evidence/salvage.js',
    remove: 'log.rewrite(segment, offset, bytes)',
    insert: 'undefined',
    faults: under({ 'failed flush': [0.1] }),
  },
  "the flush of an adopted commit's folder": {
    file: 'providers/file-log.js',
    remove: 'await this.disk.flush(this.#path(segment));',
    faults: under({ 'failed flush': [0.1], kill: [0.1] }),
  },
  'the wait for a late append before the lock is let go': {
    file: 'evidence/deadline.js',
    remove: 'this.#late.length === 0',
    insert: 'true',
    faults: under({ 'slow disk': [0.4, /^(write|truncate|remove) .*log/] }),
  },
  'the read-back of a nonce': {
    file: 'providers/local-nonces.js',
    remove: 'Buffer.compare(written, line) !== 0',
    insert: 'false',
    faults: under({ 'garbled write': [0.8, /nonces/], 'provider error': [0.9, /waiting.remove/] }, { ask: 1 }),
  },
  "the flush of a new folder's name": {
    file: 'providers/real-disk.js',
    remove: 'await flushPath(dirname(made));',
    insert: ';',
    faults: NO_FAULT,
  },
  'the flush of a folder that a dead process made': {
    file: 'providers/real-disk.js',
    remove: 'durableFolders.has(folder)',
    insert: '!first',
    faults: under({ 'failed flush': [0.6, /forewrit$/] }),
  },
  'the flush of a file that replaces another': {
    file: 'providers/real-disk.js',
    remove: 'await file.sync();',
    insert: 'if (change?.toString().includes("writeFile") !== true) await file.sync();',
    faults: NO_FAULT,
  },
  'the flush after a rename': {
    file: 'providers/real-disk.js',
    remove: '}\n    await flushPath(dirname(path));',
    insert: '}',
    faults: NO_FAULT,
  },
  'the flush of a cut': {
    file: 'providers/real-disk.js',
    remove: 'changeAndFlush(await open(path, "r+"), (file) => file.truncate(size))',
    insert: '(await open(path, "r+")).truncate(size)',
    faults: under({ 'garbled write': [0.4, /fallback/], 'provider error': [0.5, /primary.append/] }),
  },
  'the flush after a removal': {
    file: 'providers/real-disk.js',
    remove: 'await rm(path, { force: true });\n    await flushPath(dirname(path));',
    insert: 'await rm(path, { force: true });',
    faults: under({ 'garbled write': [0.9, /fallback/], 'provider error': [0.3, /primary.append/] }),
  },
  'the flush of cases': { file: 'providers/file-cases.js', remove: 'await this.disk.flush(path);', faults: NO_FAULT },
};
