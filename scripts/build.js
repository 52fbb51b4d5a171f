// Builds whatever is out of date, starting from a bare clone. Each file in steps/ is one step, in the order of their names.
import { mkdirSync, readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isStale, run } from './tools.js';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

if (isStale('node_modules/.package-lock.json', 'package-lock.json'))
  run('npm', 'ci', '--ignore-scripts', '--include=dev');
mkdirSync('dist', { recursive: true });
for (const step of readdirSync('scripts/steps').sort()) await import(`./steps/${step}`);
