import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { native } from '../dist/hosts/node/native.js';
import { needing } from './support/needs.js';

const { read, append, overwrite, publish, tryLock, lockWithin, unlock } = native();
const root = fs.mkdtempSync(join(tmpdir(), 'forewrit-native-'));
const children = [];
let folder;
let file;

test.before.each(() => {
  folder = fs.mkdtempSync(join(root, 'case-'));
  file = join(folder, 'file');
});
test.after.each(() => {
  for (const child of children.splice(0)) child.kill('SIGKILL');
});
test.after(() => fs.rmSync(root, { recursive: true }));

const bytes = (value) => new TextEncoder().encode(value);
const content = () => fs.readFileSync(file, 'utf8');
const failureOf = (promise) => promise.then(assert.unreachable, ({ code, syscall }) => `${code} ${syscall}`);

/** A module with the addon's functions, `file` and `folder` in scope. */
const script = (body) => `
  import { native } from ${JSON.stringify(new URL('../dist/hosts/node/native.js', import.meta.url))};
  const { append, overwrite, read, tryLock, lockWithin, unlock } = native();
  const [file, folder] = ${JSON.stringify([file, folder])};
  ${body}`;
const nodeArguments = (body) => ['--input-type=module', '--eval', script(body)];

function start(body, ...inherited) {
  const child = spawn(process.execPath, nodeArguments(body), { stdio: ['pipe', 'pipe', 'inherit', ...inherited] });
  children.push(child);
  return child;
}

async function startAndHear(body, ...inherited) {
  const child = start(body, ...inherited);
  await once(child.stdout, 'data');
  return child;
}

function isFree() {
  const fd = tryLock(file);
  if (fd >= 0) unlock(fd);
  return fd >= 0;
}

test('read gives the range asked for, cut at the end of the file', () => {
  assert.is(read(file, 0, 10), null);
  fs.writeFileSync(file, 'abcdef');
  assert.equal(read(file, 1, 3), bytes('bcd'));
  assert.equal(read(file, 2, Infinity), bytes('cdef'));
  assert.is(read(file, 0, 2 ** 30).buffer.byteLength, 6);
  for (const offset of [6, 7, 2 ** 40]) assert.equal(read(file, offset, 10), bytes(''));
});

test('read reports any failure but a missing file', () => {
  fs.writeFileSync(file, '');
  assert.throws(
    () => read(join(file, 'below'), 0, 1),
    (error) => error.code === 'ENOTDIR' && error.syscall === 'open' && error.message.includes(file),
  );
});

test('append creates a file, extends it, and gives back the new tail', async () => {
  assert.equal(await append(file, folder, 0, bytes('one')), bytes('one'));
  const reused = bytes('..two').subarray(2);
  const appended = append(file, folder, 3, reused);
  reused.fill(0);
  assert.equal(await appended, bytes('two'));
  assert.is(content(), 'onetwo');
  const large = Buffer.alloc(5_000_000, 'large');
  assert.ok(large.equals(await append(file, folder, 6, large)));
});

test('append writes nothing to a file that is shorter, longer, replaced or gone', async () => {
  await append(file, folder, 0, bytes('one'));
  for (const offset of [0, 2, 4]) assert.is(await failureOf(append(file, folder, offset, bytes('x'))), 'ETAIL fstat');
  assert.is(await failureOf(append(file, join(folder, 'missing'), 3, bytes('x'))), 'ENOENT open');
  assert.is(content(), 'one');
  fs.rmSync(file);
  assert.is(await failureOf(append(file, folder, 3, bytes('x'))), 'ENOENT open');
  assert.not(fs.existsSync(file));
  fs.writeFileSync(file, 'other');
  assert.is(await failureOf(append(file, folder, 3, bytes('x'))), 'ETAIL fstat');
});

test('a short write is continued, and the failure that follows is reported', () => {
  const body = 'await append(file, folder, 0, new Uint8Array(5000)).catch((error) => console.log(error.code));';
  const limited = ['-c', 'ulimit -f 1 && exec "$@"', 'sh', process.execPath, ...nodeArguments(body)];
  assert.is(spawnSync('sh', limited, { encoding: 'utf8' }).stdout, 'EFBIG\n');
  assert.ok(fs.statSync(file).size > 0);
});

needing(
  test,
  '/dev/full',
  fs.existsSync('/dev/full'),
)('a full disk and a failed flush are reported', async () => {
  assert.is(await failureOf(append('/dev/full', folder, 0, bytes('x'))), 'ENOSPC write');
  assert.is(await failureOf(append('/dev/null', folder, 0, bytes('x'))), 'EINVAL fdatasync');
});

test('overwrite changes an existing file, and only if all of it is as expected', async () => {
  assert.is(await failureOf(overwrite(file, 0, bytes('x'), null)), 'ENOENT open');
  fs.writeFileSync(file, 'abcdef');
  for (const wrong of ['', 'abcde', 'abcdeF', 'abcdefg']) {
    assert.is(await overwrite(file, 0, bytes('x'), bytes(wrong)), false);
  }
  assert.is(await overwrite(file, 2, bytes('CD'), bytes('abcdef')), true);
  assert.is(await overwrite(file, 5, bytes('FG'), null), true);
  assert.is(content(), 'abCDeFG');
});

test('overwrite is a compare-and-swap between processes', async () => {
  fs.writeFileSync(file, Uint8Array.of(0));
  const body = `
    console.log('ready');
    await process.stdin.toArray();
    for (let won = 0; won < 80; ) {
      const seen = read(file, 0, 1);
      if (await overwrite(file, 0, Uint8Array.of(seen[0] + 1), seen)) won++;
    }`;
  const racers = await Promise.all([body, body, body].map((each) => startAndHear(each)));
  for (const racer of racers) racer.stdin.end();
  await Promise.all(racers.map((racer) => once(racer, 'exit')));
  assert.equal([...fs.readFileSync(file)], [240]);
});

test('overwrite gives up on a file that stays locked', async () => {
  const fd = tryLock(file);
  assert.is(await failureOf(overwrite(file, 0, bytes('x'), null)), 'EBUSY fcntl');
  unlock(fd);
  assert.is(content(), '');
});

test('publish shows no file until every draft is written, and never writes through one that is there', async () => {
  const files = ['a', 'b'].map((name) => ({ draft: `${file}.${name}`, path: join(folder, name), bytes: bytes(name) }));
  fs.writeFileSync(file, 'kept');
  fs.symlinkSync(file, files[1].draft);
  assert.is(await failureOf(publish(folder, files, 0o600)), 'EEXIST open');
  assert.equal([fs.existsSync(files[0].path), content()], [false, 'kept']);

  for (const { draft } of files) fs.rmSync(draft);
  await publish(folder, files, 0o600);
  assert.equal(fs.readdirSync(folder).sort(), ['a', 'b', 'file']);
  assert.equal([fs.readFileSync(files[1].path, 'utf8'), fs.statSync(files[1].path).mode & 0o777], ['b', 0o600]);
});

test('a lock is private, excludes its own process, and survives a read of its file', async () => {
  const fd = tryLock(file);
  assert.is(fs.statSync(file).mode & 0o777, 0o600);
  content();
  assert.is(tryLock(file), -1);
  assert.is(await lockWithin(file, 5), -1);
  unlock(fd);
  assert.ok(isFree());
  assert.throws(() => unlock(fd), /no such lock/);
});

test('a lock excludes other processes until its holder is killed', async () => {
  const holder = await startAndHear('console.log(tryLock(file)); process.stdin.resume();');
  assert.not(isFree());
  const waiting = lockWithin(file, 10_000);
  assert.is(await Promise.race([waiting, sleep(50, 'still waiting')]), 'still waiting');
  holder.kill('SIGKILL');
  unlock(await waiting);
});

test('unlock releases a lock whose descriptor a child shares', async () => {
  const fd = tryLock(file);
  await startAndHear('console.log(); process.stdin.resume();', fd);
  unlock(fd);
  assert.ok(isFree());
});

test('a process that locks again at once cannot starve a waiter', async () => {
  await startAndHear(`
    import { appendFileSync } from 'node:fs';
    console.log();
    for (const pause = new Int32Array(new SharedArrayBuffer(4)); process.ppid === ${process.pid}; ) {
      const fd = tryLock(file);
      if (fd < 0) continue;
      appendFileSync(file, '.');
      Atomics.wait(pause, 0, 0, 20);
      unlock(fd);
    }`);
  for (let turn = 0; turn < 10; turn++) {
    await sleep(3);
    unlock(await lockWithin(file, 5000));
  }
  assert.ok(content().length < 50, `it had ${content().length} turns to the waiter's 10`);
});

test('a holder that lets go cannot get back in ahead of a waiter', async () => {
  const fd = tryLock(file);
  const waiting = lockWithin(file, 10_000);
  await sleep(200);
  unlock(fd);
  assert.is(tryLock(file), -1);
  unlock(await waiting);
});

test('a worker that is terminated in the middle of its calls lets go of its lock', async () => {
  const body = `
    import { parentPort } from 'node:worker_threads';
    tryLock(file);
    lockWithin(file, 200);
    overwrite(file, 0, new Uint8Array(1), null);
    parentPort.postMessage('locked');
    for (let size = 0; ; size++) await append(file + '.log', folder, size, new Uint8Array(1));`;
  const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(script(body))}`));
  await once(worker, 'message');
  assert.not(isFree());
  await worker.terminate();
  assert.ok(isFree());
});

test('no call leaves a descriptor open', async () => {
  const fd = tryLock(file);
  const before = fs.readdirSync('/dev/fd').length;
  await append(file, folder, 0, bytes('x'));
  await failureOf(append(file, folder, 0, bytes('x')));
  await lockWithin(file, 0);
  tryLock(file);
  read(file, 0, 1);
  unlock(fd);
  await overwrite(file, 0, bytes('y'), bytes('z'));
  assert.is(fs.readdirSync('/dev/fd').length, before - 1);
});

test('arguments of the wrong kind throw', () => {
  assert.throws(() => read(`${file}\0`, 0, 1), /NUL/);
  assert.throws(() => read(7, 0, 1), /string/);
  for (const offset of [-1, 0.5, NaN]) assert.throws(() => read(file, offset, 1), /whole number/);
  assert.throws(() => append(file, folder, 0, 'text'), /Uint8Array/);
  assert.throws(() => overwrite(file, 0, bytes('x')), /Uint8Array/);
  assert.throws(() => lockWithin(file, NaN), /finite/);
});

test('a missing addon is reported with the way to build it', async () => {
  for (const name of ['hosts/node/native.js', 'hosts/portable/errors.js']) {
    fs.cpSync(new URL(`../dist/${name}`, import.meta.url), join(folder, name));
  }
  fs.writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  const copy = await import(pathToFileURL(join(folder, 'hosts/node/native.js')));
  assert.throws(
    copy.native,
    (error) => error.code === 'ADDON-UNAVAILABLE' && /npm rebuild forewrit/.test(error.message),
  );
});

test.run();
