import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { freshFolder } from './project.js';

const WORKERD = createRequire(import.meta.url)('workerd').default;

/** Runs the shipped deployment folder in real workerd, on a free loopback port, with `files` added or replaced. */
export async function withWorkerd(files, work) {
  const folder = freshFolder();
  cpSync(new URL('../../dist/edge', import.meta.url), folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const args = ['serve', 'workerd.capnp', '--socket-addr=http=127.0.0.1:0', '--control-fd=3'];
  const child = spawn(WORKERD, args, { cwd: folder, stdio: ['ignore', 'ignore', 'inherit', 'pipe'] });
  const exited = once(child, 'exit');
  try {
    for await (const line of createInterface(child.stdio[3])) {
      const { event, port } = JSON.parse(line);
      if (event === 'listen') return await work(`http://127.0.0.1:${port}`);
    }
    throw new Error('workerd did not start');
  } finally {
    child.kill('SIGKILL');
    await exited;
  }
}
