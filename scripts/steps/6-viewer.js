// dist/viewer.html: one file that holds its style, its script, the worker's script and the core.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { isStale } from '../tools.js';

async function bundle(entry, define = {}) {
  const options = { bundle: true, minify: true, write: false, target: 'es2023', legalComments: 'eof' };
  const { outputFiles } = await build({ ...options, entryPoints: [`hosts/browser/${entry}`], define });
  return outputFiles[0].text;
}

const allow = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

if (isStale('dist/viewer.html', 'hosts', 'dist/core.wasm', 'scripts/steps/6-viewer.js', 'package-lock.json')) {
  const style = await bundle('style/index.css');
  const script = await bundle('main.ts', {
    CORE_WASM_BASE64: JSON.stringify(readFileSync('dist/core.wasm', 'base64')),
    WORKER_SOURCE: JSON.stringify(await bundle('verify/worker.ts')),
  });
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)} 'wasm-unsafe-eval'`,
    `style-src ${allow(style)}`,
    'worker-src blob:',
    'img-src data:',
    "connect-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const parts = {
    POLICY: policy.join('; '),
    '<!-- style -->': `<style>${style}</style>`,
    '<!-- script -->': `<script>${script}</script>`,
  };
  const page = readFileSync('hosts/browser/page.html', 'utf8');
  writeFileSync(
    'dist/viewer.html',
    page.replace(/POLICY|<!-- \w+ -->/g, (slot) => parts[slot]),
  );
}
