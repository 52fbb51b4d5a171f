// One module for each source file, so that dist/ mirrors the tree.
import { chmodSync } from 'node:fs';
import { build } from 'esbuild';
import { filesUnder } from '../tools.js';

await build({
  entryPoints: [...filesUnder('hosts').filter((file) => /(?<!\.d)\.ts$/.test(file)), 'core/codes.ts'],
  outdir: 'dist',
  outbase: '.',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
});
chmodSync('dist/hosts/node/cli/main.js', 0o755);
