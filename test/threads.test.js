import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { onEveryCore } from '../dist/hosts/node/threads.js';
import { ForewritError } from '../dist/hosts/portable/errors.js';
import { needing } from './support/needs.js';
import { freshFolder } from './support/project.js';
import { rejection } from './support/rejection.js';

const ERRORS = new URL('../dist/hosts/portable/errors.js', import.meta.url);
const withTwoCores = needing(test, 'two cores', availableParallelism() > 1);

withTwoCores("a worker's ForewritError reaches the caller as one", async () => {
  const script = join(freshFolder(), 'worker.mjs');
  const failing = `throw new ForewritError('LOG-CHANGED', 'it went away')`;
  writeFileSync(script, `import { ForewritError } from '${ERRORS}'; ${failing}`);
  const job = { script, here: () => new Promise(() => {}), taskOf: (size) => ({ size }), isLast: () => false };
  const error = await rejection(onEveryCore([32 << 20, 32 << 20], job));
  assert.instance(error, ForewritError);
  assert.equal([error.code, error.message], ['LOG-CHANGED', 'it went away']);
});

test.run();
