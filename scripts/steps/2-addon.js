import { copyFileSync } from 'node:fs';
import { isStale, run } from '../tools.js';

if (isStale('dist/forewrit.node', 'native')) {
  run('node-gyp', 'rebuild', '--directory=native', '--jobs=max');
  copyFileSync('native/build/Release/forewrit.node', 'dist/forewrit.node');
}
