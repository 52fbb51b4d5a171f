import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { coreModule } from '../dist/hosts/node/core-module.js';
import { Core } from '../dist/hosts/portable/core.js';
import { publicVectors, withPublicVectors } from './support/needs.js';
import { seeded } from './support/random.js';

const MAX_SIZE = 100;
const core = new Core(coreModule());
const random = seeded(6962);
const leaves = Array.from({ length: MAX_SIZE }, () => random.bytes(32));

const u64 = (value) => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
const hex = (...parts) => Buffer.concat(parts).toString('hex');
const isInvalidInput = (error) => error.code === 'INPUT-INVALID';
const included = (index, size, leaf, root, path) =>
  core.run('check_inclusion', u64(index), u64(size), leaf, root, ...path)[0][0] === 1;
const consistent = (oldSize, newSize, oldRoot, newRoot, proof) =>
  core.run('check_consistency', u64(oldSize), u64(newSize), oldRoot, newRoot, ...proof)[0][0] === 1;

// The reference follows the recursive definitions in RFC 6962, over leaves [from, to).
const node = (left, right) => createHash('sha256').update(Uint8Array.of(1)).update(left).update(right).digest();
const split = (from, to) => from + 2 ** (31 - Math.clz32(to - from - 1));
const knownRoots = new Map([['0 0', createHash('sha256').digest()]]);

function rootOf(from, to) {
  if (to - from === 1) return leaves[from];
  const range = `${from} ${to}`;
  if (!knownRoots.has(range)) knownRoots.set(range, node(rootOf(from, split(from, to)), rootOf(split(from, to), to)));
  return knownRoots.get(range);
}

function pathOf(index, from, to) {
  if (to - from === 1) return [];
  const middle = split(from, to);
  if (index < middle) return [...pathOf(index, from, middle), rootOf(middle, to)];
  return [...pathOf(index, middle, to), rootOf(from, middle)];
}

function proofOf(oldSize, from, to) {
  if (oldSize === to) return from === 0 ? [] : [rootOf(from, to)];
  const middle = split(from, to);
  if (oldSize <= middle) return [...proofOf(oldSize, from, middle), rootOf(middle, to)];
  return [...proofOf(oldSize, middle, to), rootOf(from, middle)];
}

function peaksOf(size) {
  if (size === 0) return [];
  const from = size & (size - 1);
  return [...peaksOf(from), rootOf(from, size)];
}

const grown = (before, size) => [u64(before), ...peaksOf(before), ...leaves.slice(before, size)];

function flipped(hash) {
  const copy = Uint8Array.from(hash);
  copy[random.below(32)] ^= 1 << random.below(8);
  return copy;
}

function* corruptionsOf(hashes) {
  for (const [i, hash] of hashes.entries()) {
    yield hashes.with(i, flipped(hash));
    yield hashes.toSpliced(i, 1);
  }
  yield [...hashes, leaves[0]];
}

function* everyPair() {
  for (let size = 1; size <= MAX_SIZE; size++) for (let index = 0; index < size; index++) yield [index, size];
}

test('a tree restored at any size grows to the reference root and peaks', () => {
  for (const [before, size] of [[0, 0], [7, 7], ...everyPair()]) {
    const [root, peaks] = core.run('tree_root', ...grown(before, size));
    assert.is(hex(root, peaks), hex(rootOf(0, size), ...peaksOf(size)), `${before} to ${size}`);
  }
});

test('every audit path is the reference one, wherever the appended leaves start', () => {
  for (const [index, size] of everyPair()) {
    for (const before of [0, random.below(index + 1), index]) {
      const [path] = core.run('prove_inclusion', u64(index), ...grown(before, size));
      assert.is(hex(path), hex(...pathOf(index, 0, size)), `${index} of ${size} after ${before}`);
    }
  }
});

test('every audit path is accepted, and refused with any part changed', () => {
  for (const [index, size] of everyPair()) {
    const [leaf, root, path] = [leaves[index], rootOf(0, size), pathOf(index, 0, size)];
    assert.ok(included(index, size, leaf, root, path), `${index} of ${size}`);
    assert.not(included(index + 1, size, leaf, root, path));
    assert.not(included(index, size * 2, leaf, root, path));
    assert.not(included(index, size, flipped(leaf), root, path));
    assert.not(included(index, size, leaf, flipped(root), path));
    for (const wrong of corruptionsOf(path)) assert.not(included(index, size, leaf, root, wrong));
  }
});

test('every consistency proof is accepted, and refused with any part changed', () => {
  for (const [index, size] of everyPair()) {
    const old = index + 1;
    const [oldRoot, root, proof] = [rootOf(0, old), rootOf(0, size), proofOf(old, 0, size)];
    assert.ok(consistent(old, size, oldRoot, root, proof), `${old} to ${size}`);
    assert.not(consistent(old - 1, size, oldRoot, root, proof));
    assert.not(consistent(size + 1, size, oldRoot, root, proof));
    assert.not(consistent(old, size, flipped(oldRoot), root, proof));
    assert.not(consistent(old, size, oldRoot, flipped(root), proof));
    for (const wrong of corruptionsOf(proof)) assert.not(consistent(old, size, oldRoot, root, wrong));
  }
});

test('sizes past 32 bits work, up to 2^63 - 1', () => {
  for (const before of [2n ** 32n - 2n, 2n ** 53n + 5n, 2n ** 63n - 6n]) {
    const peaks = [...before.toString(2).replaceAll('0', '')].map(() => random.bytes(32));
    const tree = [u64(before), ...peaks, ...leaves.slice(0, 5)];
    const root = core.run('tree_root', ...tree)[0].slice();
    for (let i = 0; i < 5; i++) {
      const path = core.run('prove_inclusion', u64(before + BigInt(i)), ...tree)[0].slice();
      assert.ok(included(before + BigInt(i), before + 5n, leaves[i], root, [path]), `${before} + ${i}`);
    }
  }
});

test('input that does not fit the layout is refused', () => {
  const cases = [
    ['tree_root', new Uint8Array(7)],
    ['tree_root', u64(0), new Uint8Array(33)],
    ['tree_root', u64(3), leaves[0]],
    ['tree_root', u64(2n ** 63n), leaves[0]],
    ['tree_root', u64(2n ** 63n - 1n), ...leaves.slice(0, 64)],
    ['prove_inclusion', u64(0)],
    ['prove_inclusion', u64(2), ...grown(3, 5)],
    ['prove_inclusion', u64(5), ...grown(3, 5)],
    ['check_inclusion', u64(0), u64(1), leaves[0]],
    ['check_inclusion', u64(0), u64(1), new Uint8Array(65)],
    ['check_consistency', u64(1), u64(1), leaves[0]],
    ['check_consistency', u64(1), u64(1), new Uint8Array(95)],
  ];
  for (const [i, input] of cases.entries()) assert.throws(() => core.run(...input), isInvalidInput, `case ${i}`);
});

const readPublic = (name) => JSON.parse(readFileSync(join(publicVectors, 'rfc6962', name), 'utf8'));
const fromBase64 = (text) => Buffer.from(text ?? '', 'base64');

function assertVerdicts(name, check, fields) {
  const cases = readPublic(name);
  assert.ok(cases.length > 0);
  for (const vector of cases) {
    const [first, second, ...pair] = fields.map((field) => vector[field]);
    const hashes = [...pair, ...(vector.proof ?? [])].map(fromBase64);
    const run = () => check(first, second, hashes[0], hashes[1], hashes.slice(2));
    const total = Buffer.concat(hashes).length;
    if (total < 64 || total % 32 !== 0) assert.throws(run, isInvalidInput, vector.file);
    // Joined hashes cannot express an empty one among them.
    else if (hashes.every((hash) => hash.length > 0)) assert.is(run(), !vector.wantErr, vector.file);
  }
}

withPublicVectors(test)('the public roots', () => {
  const { leafHashes, rootsBySize } = readPublic('roots.json');
  const rootAt = (size) =>
    hex(core.run('tree_root', u64(0), Buffer.from(leafHashes.slice(0, size).join(''), 'hex'))[0]);
  assert.equal([0, 1, 2, 3, 4, 5, 6, 7, 8].map(rootAt), rootsBySize);
});

withPublicVectors(test)('the public inclusion and consistency verdicts', () => {
  assertVerdicts('inclusion.json', included, ['leafIdx', 'treeSize', 'leafHash', 'root']);
  assertVerdicts('consistency.json', consistent, ['size1', 'size2', 'root1', 'root2']);
});

test.run();
