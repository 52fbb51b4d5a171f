import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

/** Registers a test that depends on something outside the project. Without it the test is skipped by name, or fails in CI. */
export function needing(test, what, present) {
  return (name, body) => {
    if (present) return test(name, body);
    if (process.env.CI) {
      return test(name, () => {
        throw new Error(`CI must provide ${what}`);
      });
    }
    console.log(`skipped: ${name} (needs ${what})`);
    return test.skip(name, body);
  };
}

export const hasProgram = (name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status === 0;

export const publicVectors = process.env.FOREWRIT_PUBLIC_VECTORS ?? '';

export const withPublicVectors = (test) =>
  needing(test, 'the public vectors in FOREWRIT_PUBLIC_VECTORS', existsSync(publicVectors));
