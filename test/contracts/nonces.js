import * as assert from 'uvu/assert';
import { contractOf } from './harness.js';

const HOUR_MS = 3_600_000;

export function nonceContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'NonceStore', ({ nonces }) => nonces);
  // A server may expire claims by its own clock, so these are real times.
  const now = Date.now();
  const until = now + HOUR_MS;

  holds('gives each nonce out once, to any process', async (store, sibling) => {
    assert.is(await store.claim(['a'], until, now), true);
    assert.is(await store.claim(['a'], until, now), false);
    assert.is(await sibling.claim(['a'], until + 5 * HOUR_MS, now), false);
    assert.is(await sibling.claim(['b'], until, now), true);
    assert.is(await store.claim(['b'], until, now), false);
  });

  holds('claims all or none', async (store) => {
    await store.claim(['a'], until, now);
    assert.is(await store.claim(['b', 'a', 'c'], until, now), false);
    assert.is(await store.claim(['b', 'c'], until, now), true);
    assert.is(await store.claim(['c'], until, now), false);
  });

  holds('refuses a nonce that is twice in one claim', async (store) => {
    assert.is(await store.claim(['a', 'a'], until, now), false);
    assert.is(await store.claim(['a'], until, now), true);
  });

  holds('lets one of 20 racing claims win', async (store, sibling) => {
    const claims = Array.from({ length: 20 }, (_, index) => (index % 2 ? store : sibling).claim(['a'], until, now));
    assert.is((await Promise.all(claims)).filter(Boolean).length, 1);
  });

  holds('keeps a claim to its last millisecond', async (store) => {
    await store.claim(['a'], until, now);
    assert.is(await store.claim(['a'], until + HOUR_MS, until), false);
  });

  holds('treats a nonce as exact text', async (store) => {
    const nonces = ['a b', 'a', 'A', 'b', "'; --", '../x', 'a\nb', '{a}*', 'é', 'e\u0301', 'x'.repeat(5000)];
    for (const expected of [true, false])
      for (const nonce of nonces) assert.is(await store.claim([nonce], until, now), expected, nonce);
  });
}
