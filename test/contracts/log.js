import * as assert from 'uvu/assert';
import { bytesOf, contractOf, refuses, textOf } from './harness.js';

const STREAM = '0001aaaaaaaaaaaa';

export function logContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'Log', (providers) => providers.log(STREAM, 'primary'));

  holds('starts with no segment', async (log) => {
    assert.equal(await log.segments(), []);
    assert.is(await log.read(1, 0, 1), null);
  });

  holds('gives back what was appended, to every process', async (log, sibling) => {
    assert.is(textOf(await log.append(1, 0, bytesOf('one\n'))), 'one\n');
    assert.is(textOf(await sibling.append(1, 4, bytesOf('two\n'))), 'two\n');
    assert.is(textOf(await log.read(1, 0, 100)), 'one\ntwo\n');
    assert.is(textOf(await log.read(1, 2, 4)), 'e\ntw');
    assert.is(textOf(await log.read(1, 8, 1)), '');
    assert.is(textOf(await log.read(1, 80, 1)), '');
  });

  holds('keeps every byte value', async (log) => {
    const bytes = Uint8Array.from({ length: 70_000 }, (_, index) => index);
    await log.append(1, 0, bytes);
    assert.is(Buffer.compare(await log.read(1, 0, bytes.length), bytes), 0);
  });

  holds('appends only at the end', async (log) => {
    await refuses(() => log.append(1, 3, bytesOf('x')));
    await log.append(1, 0, bytesOf('one\n'));
    for (const offset of [0, 3, 5]) await refuses(() => log.append(1, offset, bytesOf('x')));
    assert.is(textOf(await log.read(1, 0, 100)), 'one\n');
  });

  holds('lists segments in the order of their numbers', async (log) => {
    for (const segment of [10, 2, 1_000_000]) await log.append(segment, 0, bytesOf(String(segment)));
    const listed = (await log.segments()).map(({ number, size }) => `${number}:${size}`);
    assert.equal(listed, ['2:1', '10:2', '1000000:7']);
  });

  holds('is unchanged by a rewrite', async (log) => {
    await log.append(1, 0, bytesOf('one\ntwo\n'));
    await log.rewrite(1, 4, bytesOf('two\n'));
    assert.is(textOf(await log.read(1, 0, 100)), 'one\ntwo\n');
  });

  holds('goes on from a cut, and drops a segment that is cut to nothing', async (log) => {
    await log.append(1, 0, bytesOf('one\ntw'));
    await log.append(2, 0, bytesOf('x'));
    await log.cut(1, 4);
    await log.cut(2, 0);
    await log.append(1, 4, bytesOf('new\n'));
    assert.is(textOf(await log.read(1, 0, 100)), 'one\nnew\n');
    assert.equal(await log.segments(), [{ number: 1, size: 8 }]);
    assert.is(await log.read(2, 0, 1), null);
  });

  const amongLogs = contractOf(test, label, makeProviders, 'Log', (providers) => providers);
  amongLogs('shares nothing with the fallback log or another stream', async (providers) => {
    const [primary, fallback] = [providers.log(STREAM, 'primary'), providers.log(STREAM, 'fallback')];
    await primary.append(1, 0, bytesOf('one\n'));
    assert.is.not(primary.location, fallback.location);
    assert.equal(await fallback.segments(), []);
    assert.equal(await providers.log('0002bbbbbbbbbbbb', 'primary').segments(), []);
  });
}
