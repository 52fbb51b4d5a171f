import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { keySigner } from '../../dist/hosts/node/keys/key-signer.js';
import { newKey } from '../../dist/hosts/node/keys/key-tools.js';
import { projectLayout } from '../../dist/hosts/node/layout.js';
import { localProviders } from '../../dist/hosts/node/providers/local.js';
import { MemoryDisk } from '../../dist/hosts/node/providers/memory-disk.js';
import { realDisk } from '../../dist/hosts/node/providers/real-disk.js';
import { freshFolder } from '../support/project.js';
import { clockContract, providerContracts, signerContract } from './index.js';

function providersOn(disk) {
  const layout = { ...projectLayout(freshFolder()), state: freshFolder() };
  return { ...localProviders(disk, layout), sibling: () => localProviders(disk, layout) };
}

providerContracts(test, 'real disk', () => providersOn(realDisk));
providerContracts(test, 'memory', () => providersOn(new MemoryDisk()));
signerContract(test, 'key in memory', () => ({ signer: keySigner(newKey()) }));
clockContract(test, 'system', () => ({ clock: Date }));

test('the real disk makes a folder by a relative path, and takes one that is there', async () => {
  process.chdir(freshFolder());
  for (const folder of ['.', 'a', 'a', 'b/c', '/']) await realDisk.makeFolder(folder);
  assert.equal(readdirSync('.', { recursive: true }).sort(), ['a', 'b', 'b/c']);
});

test.run();
