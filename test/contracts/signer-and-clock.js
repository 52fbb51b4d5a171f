// These two ports are not among a deployment's providers, so here `makeProviders` gives `{ signer }` or `{ clock }`.
import * as assert from 'uvu/assert';
import { checkNow } from '../../dist/hosts/node/signatures.js';
import { bytesOf, contractOf } from './harness.js';

export function signerContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'Signer', ({ signer }) => signer);
  const verifies = ({ publicKey }, message, signature) =>
    checkNow({ key: Buffer.from(publicKey, 'hex'), message, signature });

  holds('signs the exact bytes under its public key, and leaves them as they were', async (signer) => {
    assert.match(signer.publicKey, /^[0-9a-f]{64}$/);
    const message = bytesOf('a seal');
    const signature = await signer.sign(message);
    assert.instance(signature, Uint8Array);
    assert.ok(verifies(signer, bytesOf('a seal'), signature));
    assert.not(verifies(signer, bytesOf('a seal.'), signature));
    assert.equal(message, bytesOf('a seal'));
  });

  holds('keeps requests that overlap apart', async (signer) => {
    const messages = Array.from({ length: 8 }, (_, index) => bytesOf(`message ${index}`));
    const signatures = await Promise.all(messages.map((message) => signer.sign(message)));
    assert.ok(messages.every((message, index) => verifies(signer, message, signatures[index])));
  });
}

export function clockContract(test, label, makeProviders) {
  const holds = contractOf(test, label, makeProviders, 'Clock', ({ clock }) => clock);

  holds('gives milliseconds since 1970 at once, and moves', async (clock) => {
    const before = clock.now();
    assert.ok(Math.abs(before - Date.now()) < 60_000);
    await new Promise((resolve) => setTimeout(resolve, 20));
    assert.ok(clock.now() > before);
  });
}
