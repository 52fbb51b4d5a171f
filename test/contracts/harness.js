// Every suite here is a function of (test, label, makeProviders). `makeProviders` gives, or resolves to, the providers
// of a new and empty deployment. It need give only the port under test, and may add `sibling()`, which gives the same
// stream as another process sees it. Whatever has `close` is closed after the test.
import * as assert from 'uvu/assert';

/** Gives a function that registers a test of one port. The test gets that port as two processes see it. */
export function contractOf(test, label, makeProviders, portName, pick) {
  return (name, body) =>
    test(`${label}, ${portName}: ${name}`, async () => {
      const own = await makeProviders();
      const sibling = (await own.sibling?.()) ?? own;
      try {
        await body(pick(own), pick(sibling));
      } finally {
        for (const providers of new Set([sibling, own])) await providers.close?.();
      }
    });
}

export const bytesOf = (text) => new TextEncoder().encode(text);

export function textOf(bytes) {
  if (bytes === null) return null;
  assert.instance(bytes, Uint8Array);
  return new TextDecoder().decode(bytes);
}

/** Passes whether `attempt` throws or rejects. */
export async function refuses(attempt) {
  const failed = await (async () => attempt())().then(
    () => false,
    () => true,
  );
  assert.ok(failed, `this should have failed: ${attempt}`);
}

export const digest = (digit) => digit.repeat(64);
