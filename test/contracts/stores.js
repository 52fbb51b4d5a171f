import * as assert from 'uvu/assert';
import { bytesOf, contractOf, digest, refuses, textOf } from './harness.js';

const BLOB_STORES = ['artifacts', 'history', 'waiting', 'salvage'];

/** Tests those of the four blob stores that the providers have. */
export function blobsContract(test, label, makeProviders) {
  const storesOf = (providers) => BLOB_STORES.flatMap((name) => providers[name] ?? []);
  const together = contractOf(test, label, makeProviders, 'Blobs', storesOf);
  const holds = (name, body) =>
    together(name, async (stores, siblings) => {
      assert.ok(stores.length > 0);
      for (const [index, store] of stores.entries()) await body(store, siblings[index]);
    });

  holds('starts empty, whatever the other stores hold', async (blobs) => {
    assert.equal(await blobs.list(), []);
    assert.is(await blobs.get('a.json'), null);
    await blobs.put('a.json', bytesOf('one'));
  });

  holds('replaces a value whole, for every process', async (blobs, sibling) => {
    await blobs.put('a.json', bytesOf('a long value'));
    await sibling.put('a.json', bytesOf('\0é'));
    await blobs.put('B-1', new Uint8Array());
    assert.is(textOf(await blobs.get('a.json')), '\0é');
    assert.is(textOf(await sibling.get('B-1')), '');
    assert.equal((await sibling.list()).map(({ name, size }) => `${name}:${size}`).sort(), ['B-1:0', 'a.json:3']);
  });

  holds('removes a value, and removing it again is no error', async (blobs, sibling) => {
    await blobs.remove('a');
    await blobs.put('a', bytesOf('one'));
    await sibling.remove('a');
    await blobs.remove('a');
    assert.is(await blobs.get('a'), null);
    assert.equal(await blobs.list(), []);
  });

  holds('refuses a name that is not one', async (blobs) => {
    for (const name of ['', '..', '../a', 'a/b', 'a b']) await refuses(() => blobs.put(name, bytesOf('x')));
    assert.equal(await blobs.list(), []);
  });
}

export function casesContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'Cases', ({ cases }) => cases);
  const STORE = '0001aaaaaaaaaaaa/primary';
  const TIME = Date.UTC(2030, 0, 1, 12);

  holds('shows lines to every process before they are flushed', async (cases, sibling) => {
    assert.equal(await cases.files(), []);
    await cases.append(STORE, 1, TIME, bytesOf('one\n'));
    await sibling.append(STORE, 1, TIME, bytesOf('two\n'));
    const [file, ...others] = await sibling.files();
    assert.equal([file.store, file.segment, typeof file.modified, others], [STORE, 1, 'number', []]);
    assert.is(textOf(await cases.read(file.name, 0, 100)), 'one\ntwo\n');
    await cases.flush();
    assert.is(textOf(await cases.read(file.name, 2, 4)), 'e\ntw');
  });

  holds('keeps segments apart, in the order in which they were written', async (cases) => {
    const segments = [2, 10, 1_000_000];
    for (const segment of segments) await cases.append(STORE, segment, TIME, bytesOf('case\n'));
    assert.equal(
      (await cases.files()).map(({ segment }) => segment),
      segments,
    );
  });

  holds('removes a file, even one that is not yet flushed', async (cases) => {
    await cases.append(STORE, 1, TIME, bytesOf('one\n'));
    const [{ name }] = await cases.files();
    await cases.remove(name);
    await cases.flush();
    assert.is(await cases.read(name, 0, 100), null);
    assert.equal(await cases.files(), []);
  });
}

export function sessionContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'SessionStore', ({ sessions }) => sessions);
  const [ONE, OTHER] = [digest('1'), digest('2')];

  holds('adds taints up, for every process and for that session alone', async (store, sibling) => {
    assert.equal(await store.read(ONE), []);
    await store.add(ONE, ['secret']);
    await sibling.add(ONE, ['sensitive', 'secret']);
    assert.equal((await store.read(ONE)).toSorted(), ['secret', 'sensitive']);
    assert.equal(await store.read(OTHER), []);
  });

  holds('knows without waiting what this process has added', async (store) => {
    assert.equal(store.peek(ONE), []);
    await store.add(ONE, ['secret']);
    assert.equal(store.peek(ONE), ['secret']);
  });

  holds('forgets a session that is removed', async (store, sibling) => {
    await store.remove(ONE);
    await store.add(ONE, ['secret']);
    await store.remove(ONE);
    assert.equal([store.peek(ONE), await sibling.read(ONE)], [[], []]);
  });
}
