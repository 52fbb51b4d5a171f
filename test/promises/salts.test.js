// A reader of the log who guesses a policy or a request has no digest to check the guess against.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { coreModule } from '../../dist/hosts/node/core-module.js';
import { signArtifact } from '../../dist/hosts/portable/artifacts.js';
import { Core } from '../../dist/hosts/portable/core.js';
import { BOT, Project } from '../support/project.js';

const project = Project.create();

test('the same rules, signed twice at one instant, have different digests', async () => {
  const core = new Core(coreModule());
  const { deployment } = project.trust;
  const issue = {
    kind: 'rule',
    payload: { rules: [] },
    deployment,
    authorization: '0'.repeat(64),
    issued: 1,
    expires: 2,
  };
  // Ed25519 is deterministic, and signs the digest.
  const sign = async () => (await signArtifact(core, project.signer('admin'), issue)).signature;
  assert.is.not(await sign(), await sign());
});

test('the same request, approved twice, leaves nothing in common in the log', async () => {
  const gate = await project.open();
  for (let round = 0; round < 2; round++) {
    const { requestId } = await gate.call('pay', { amount: 2000, to: 'a' }, BOT);
    await gate.approve(requestId, project.signer('approver'));
    assert.is((await gate.resume(requestId)).status, 'completed');
  }
  await gate.close();
  const answers = project.receipts().filter(({ event }) => event === 'override');
  const commitments = answers.flatMap(({ request, artifact }) => [request, artifact.body.payload.binding]);
  assert.is(new Set(commitments).size, 4);
});

test.run();
