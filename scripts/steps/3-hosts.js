// One module for each source file, so that dist/ mirrors the tree.
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { bundleCommands } from '../bundle-commands.js';
import { filesUnder, isStale } from '../tools.js';

if (isStale('dist/hosts/node/index.js', 'hosts', 'scripts/bundle-commands.js', 'core/codes.ts', 'package-lock.json')) {
  // What a source file that has since gone left behind must not be packed.
  for (const folder of ['dist/hosts', 'dist/compile-cache']) rmSync(folder, { recursive: true, force: true });
  await build({
    entryPoints: [...filesUnder('hosts').filter((file) => /(?<!\.d)\.ts$/.test(file)), 'core/codes.ts'],
    outdir: 'dist',
    outbase: '.',
    format: 'esm',
    target: 'node26',
    logLevel: 'warning',
  });
  // A namespace compiles to code that a user's bundler must keep. As plain objects, the tables that go unused are dropped.
  const tables = Object.entries(await import('../../dist/core/codes.js'));
  writeFileSync(
    'dist/core/codes.js',
    tables.map(([name, table]) => `export const ${name} = ${JSON.stringify(table, null, 2)};\n`).join(''),
  );
  await bundleCommands();
  chmodSync('dist/hosts/node/cli/main.js', 0o755);
}
