import { isStale, run } from '../tools.js';

const TRANSFORM = './scripts/inline-hot.js';

if (isStale('dist/core.wasm', 'core', 'asconfig.json', TRANSFORM))
  run('node_modules/.bin/asc', '--transform', TRANSFORM);
