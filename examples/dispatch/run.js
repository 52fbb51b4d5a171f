// node examples/dispatch/run.js: tells the story in a deployment that is thrown away afterwards.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tellStory } from './story.js';

const cli = fileURLToPath(new URL('../../dist/hosts/node/cli/main.js', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'forewrit-example-'));
const dir = join(scratch, 'project');
process.env.XDG_STATE_HOME = join(scratch, 'state');
process.env.XDG_CONFIG_HOME = join(scratch, 'keys');
try {
  mkdirSync(dir);
  execFileSync(process.execPath, [cli, 'init', '--dev', '--dir', dir]);
  await tellStory(dir);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
