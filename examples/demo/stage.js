import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { styleText } from 'node:util';

const CLI = fileURLToPath(new URL('../../dist/hosts/node/cli/main.js', import.meta.url));
const COLOURS = { completed: 'green', intact: 'green', approved: 'green', pending: 'yellow' };

const styled = (style, text) => (process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text);

/** Runs a command, and gives its JSON. */
export function forewrit(dir, ...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args, '--json'], {
    cwd: dir,
    encoding: 'utf8',
  });
  if (status === 2) throw new Error(stderr);
  return JSON.parse(stdout);
}

export const heading = (text) => console.log(`\n${styled('bold', text)}`);

export function show(what, verdict, detail) {
  console.log(`  ${what.padEnd(40)} ${styled(COLOURS[verdict] ?? 'red', verdict.padEnd(12))} ${detail}`);
}
