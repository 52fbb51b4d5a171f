// The least that a commit can cost: its lock, reads, signature, check and flushes in their order, with nothing decided,
// hashed or parsed.
import { generateKeyPairSync, sign, verify } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { realDisk as disk } from '../../dist/hosts/node/providers/real-disk.js';
import { freshFolder } from '../support/project.js';

export function bareCommit() {
  const folder = freshFolder();
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const [message, lines, slots] = [450, 1300, 8192].map((size) => Buffer.alloc(size, '\n'));
  for (const name of ['state', 'latch']) writeFileSync(`${folder}/${name}`, slots);
  let offset = 0;
  const readState = () => ['state', 'latch'].map((name) => disk.read(`${folder}/${name}`));
  const readTail = () => ['log', 'next'].map((name) => disk.read(`${folder}/${name}`, Math.max(0, offset - 400)));
  return async () => {
    const letGo = disk.lock(`${folder}/lock`);
    readState();
    readTail();
    disk.read(`${folder}/fallback`);
    disk.addLines(`${folder}/cases`, message);
    verify(null, message, publicKey, sign(null, message, privateKey));
    offset += (await disk.append(`${folder}/log`, offset, lines)).length;
    readTail();
    await disk.overwrite(`${folder}/state`, 0, slots.subarray(0, 4096), slots);
    readState();
    letGo();
  };
}
