import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { coreModule } from '../dist/hosts/node/core-module.js';
import { checkInPool, checkNow } from '../dist/hosts/node/signatures.js';
import { Core } from '../dist/hosts/portable/core.js';
import { seedSigner } from '../dist/hosts/portable/seed-signer.js';
import { checkPortably, checkWithWebCrypto, firstForged, readClaims } from '../dist/hosts/portable/signatures.js';
import { cachedByKey } from '../dist/hosts/portable/signatures-keys.js';
import { checkWithNoble, isTorsionFree } from '../dist/hosts/portable/signatures-noble.js';
import { publicVectors, withPublicVectors } from './support/needs.js';

const core = new Core(coreModule());
const checkers = { checkNow, checkInPool, checkWithWebCrypto, checkWithNoble, checkPortably };
const vectorText = readFileSync(new URL('../vectors/ed25519.json', import.meta.url), 'utf8');
const { cases } = JSON.parse(vectorText);
const bytes = (hex) => Buffer.from(hex, 'hex');
const hex = (value) => Buffer.from(value).toString('hex');
const screen = ({ key, signature, message }) => core.run('screen_signature', bytes(key + signature + message))[0];
const numbered = (count) => Array.from({ length: count }, (_, tag) => ({ tag }));

async function refusalOf(vector, check) {
  let claim;
  try {
    [claim] = readClaims(screen(vector));
  } catch (error) {
    if (error.code === 'SIGNATURE-INVALID') return 'bytes';
    throw error;
  }
  if (!(await check(claim))) return 'equation';
  return isTorsionFree(claim.key) ? null : 'torsion';
}

async function assertVectors(check) {
  for (const vector of cases) assert.is(await refusalOf(vector, check), vector.refusedBy, vector.name);
}

for (const [name, check] of Object.entries(checkers)) {
  test(`${name} gives the verdict of every vector`, () => assertVectors(check));
}

const platforms = {
  'has no Ed25519': { importKey: () => Promise.reject(new DOMException('', 'NotSupportedError')) },
  'is missing': undefined,
  'accepts too much': { importKey: async () => ({}), verify: async () => true },
};
for (const [fault, subtle] of Object.entries(platforms)) {
  test(`checkPortably gives the same verdicts where WebCrypto ${fault}`, async () => {
    Object.defineProperty(crypto, 'subtle', { value: subtle, configurable: true });
    try {
      const fresh = await import(`../dist/hosts/portable/signatures.js?${fault}`);
      await assertVectors(fresh.checkPortably);
    } finally {
      delete crypto.subtle;
    }
  });
}

test('checkPortably uses a WebCrypto that works', async () => {
  const [claim] = readClaims(screen(cases[0]));
  await checkPortably(claim);
  crypto.subtle.verify = async () => 'from WebCrypto';
  try {
    assert.is(await checkPortably(claim), 'from WebCrypto');
  } finally {
    delete crypto.subtle.verify;
  }
});

test('the vectors are what their generator prints, and have all 14 small-order encodings', () => {
  const generator = fileURLToPath(new URL('../scripts/vectors/ed25519.js', import.meta.url));
  assert.is(execFileSync(process.execPath, [generator], { encoding: 'utf8' }), vectorText);
  assert.is(new Set(cases.filter(({ name }) => name.startsWith('small-order key')).map(({ key }) => key)).size, 14);
});

withPublicVectors(test)('the RFC 8032 vectors are reproduced, and accepted by every checker', async () => {
  const vectors = JSON.parse(readFileSync(join(publicVectors, 'rfc8032/ed25519.json'), 'utf8'));
  assert.is(vectors.length, 5);
  for (const { seed, publicKey: key, message, signature } of vectors) {
    const signer = seedSigner(bytes(seed));
    assert.equal([signer.publicKey, hex(signer.sign(bytes(message)))], [key, signature]);
    for (const check of Object.values(checkers)) assert.is(await refusalOf({ key, message, signature }, check), null);
  }
});

test('a seed signer keeps its own copy of the seed', async () => {
  const seed = Buffer.alloc(32, 7);
  const signer = seedSigner(seed);
  seed.fill(0);
  const vector = { key: signer.publicKey, message: 'abcd', signature: hex(signer.sign(bytes('abcd'))) };
  assert.is(await refusalOf(vector, checkNow), null);
});

test('a key off the curve is not torsion-free', () => {
  assert.is(isTorsionFree(bytes(cases.find(({ name }) => name === 'key off the curve').key)), false);
});

test('input too short for a key and a signature is refused', () => {
  assert.throws(
    () => core.run('screen_signature', new Uint8Array(95)),
    (error) => error.code === 'INPUT-INVALID',
  );
});

test('claims are read in order, and outlive their section', () => {
  const vectors = cases.slice(0, 3);
  const section = Buffer.concat(vectors.map((vector) => screen(vector).slice()));
  section.writeUInt32LE(0xfffffffe);
  const claims = readClaims(section);
  section.fill(0);
  assert.equal(
    claims.map(({ tag, key, signature, message }) => [tag, hex(key), hex(signature), hex(message)]),
    vectors.map(({ key, signature, message }, i) => [i === 0 ? 0xfffffffe : 0, key, signature, message]),
  );
});

test('firstForged gives the earliest bad claim, whichever check finishes first', async () => {
  for (const slow of [3, 9]) {
    const check = ({ tag }) => sleep(tag === slow ? 20 : 0, tag !== 3 && tag !== 9);
    assert.is((await firstForged(numbered(20), check)).tag, 3);
  }
  assert.is((await firstForged(numbered(1000), ({ tag }) => tag < 999)).tag, 999);
  assert.is(await firstForged([], () => false), undefined);
});

test('firstForged checks every claim once, 256 at a time', async () => {
  const seen = [];
  let [finished, mostInFlight] = [0, 0];
  const forged = await firstForged(numbered(1000), async ({ tag }) => {
    mostInFlight = Math.max(mostInFlight, seen.push({ tag }) - finished);
    await sleep(0);
    finished++;
    return true;
  });
  assert.equal([forged, mostInFlight, seen], [undefined, 256, numbered(1000)]);
});

test('a check that cannot run rejects, and stops the others', async () => {
  let started = 0;
  const check = () => (started++ === 5 ? Promise.reject(new Error('no verifier')) : sleep(0, true));
  assert.is(await firstForged(numbered(1000), check).catch((error) => error.message), 'no verifier');
  await sleep(20);
  assert.is(started, 256);
});

test('the key cache goes by content and forgets the oldest of 257 keys', () => {
  let derived = 0;
  const cached = cachedByKey(() => derived++);
  const reused = Buffer.alloc(32);
  const lookUp = (number) => {
    reused.writeUInt16LE(number, 30);
    return cached(reused);
  };
  for (let number = 0; number < 256; number++) assert.is(lookUp(number), number);
  assert.equal([0, 0, 256, 1, 0].map(lookUp), [0, 0, 256, 1, 257]);
});

test.run();
