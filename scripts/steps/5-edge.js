// A folder that deploys as it is, once a trust.json is put in it.
import { copyFileSync, cpSync } from 'node:fs';
import { build } from 'esbuild';

cpSync('hosts/edge/deploy', 'dist/edge', { recursive: true });
copyFileSync('dist/core.wasm', 'dist/edge/core.wasm');
await build({
  entryPoints: ['hosts/edge/index.ts'],
  outfile: 'dist/edge/verifier.js',
  bundle: true,
  format: 'esm',
  target: 'es2023',
  logLevel: 'warning',
});
