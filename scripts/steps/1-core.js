import { isStale, run } from '../tools.js';

if (isStale('dist/core.wasm', 'core', 'asconfig.json')) run('node_modules/.bin/asc');
