// Builds whatever is out of date, starting from a bare clone. It imports no package until they are installed.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const run = (command, ...args) => execFileSync(command, args, { stdio: ['ignore', 2, 2] });

function filesUnder(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => (name === 'build' ? [] : filesUnder(join(path, name))));
}

function isStale(output, ...sources) {
  const built = statSync(output, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return sources.flatMap(filesUnder).some((file) => statSync(file).mtimeMs > built);
}

if (isStale('node_modules/.package-lock.json', 'package-lock.json')) run('npm', 'ci', '--ignore-scripts');
mkdirSync('dist', { recursive: true });

if (isStale('dist/core.wasm', 'core', 'asconfig.json')) run('node_modules/.bin/asc');

if (isStale('dist/forewrit.node', 'native')) {
  run('node-gyp', 'rebuild', '--directory=native', '--silent');
  copyFileSync('native/build/Release/forewrit.node', 'dist/forewrit.node');
}

const { build } = await import('esbuild');
await build({
  entryPoints: [...filesUnder('hosts').filter((file) => file.endsWith('.ts')), ...filesUnder('core/codes.ts')],
  outdir: 'dist',
  outbase: '.',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
});

if (isStale('dist/forewrit.schema.json', 'hosts/node/policy', 'package-lock.json')) {
  const { policyJsonSchema } = await import('../dist/hosts/node/policy/schema.js');
  writeFileSync('dist/forewrit.schema.json', `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
}
