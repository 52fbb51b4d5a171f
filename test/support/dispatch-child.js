// node dispatch-child.js DIR REQUEST_ID COUNT [STEP]: dispatches COUNT times at once, or is killed at STEP.
import { openDispatcher } from '../../dist/hosts/node/dispatch/index.js';

const [dir, requestId, count, fatalStep] = process.argv.slice(2);

const step =
  (nameOf, work) =>
  async (...args) => {
    const name = nameOf(...args);
    if (fatalStep === `before ${name}`) process.kill(process.pid, 'SIGKILL');
    const result = await work(...args);
    if (fatalStep === `after ${name}`) process.kill(process.pid, 'SIGKILL');
    return result;
  };

const ports = (usual) => ({
  ...usual,
  timeoutMs: 120_000,
  nonces: { claim: step(() => 'nonce', usual.nonces.claim.bind(usual.nonces)) },
  log: { record: step(({ event }) => event, usual.log.record) },
  outbox: { ...usual.outbox, publish: step(() => 'publish', usual.outbox.publish) },
  routes(...provider) {
    const { observe, execute } = usual.routes(...provider);
    return {
      observe: step(({ body }) => JSON.parse(Buffer.from(body)).phase, observe),
      execute: step(() => 'execute', execute),
    };
  },
});

const dispatcher = await openDispatcher({ dir, ports, deadlineMs: 120_000 });
const results = await Promise.all(Array.from({ length: Number(count) }, () => dispatcher.dispatch(requestId)));
await dispatcher.close();
process.stdout.write(JSON.stringify(results.map(({ reasonCode, unrecorded }) => ({ reasonCode, unrecorded }))));
