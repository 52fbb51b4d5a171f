// Declarations only. `npm run typecheck` does the checking.
import { isStale, run } from '../tools.js';

if (isStale('dist/hosts/node/index.d.ts', 'hosts', 'core/codes.ts'))
  run('node_modules/.bin/tsc', '--emitDeclarationOnly', '--noCheck');
