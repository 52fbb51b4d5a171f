import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Quiet unless it fails. */
export function run(command, ...args) {
  try {
    execFileSync(command, args, { stdio: ['ignore', 'pipe', 'pipe'], maxBuffer: 1 << 26 });
  } catch (error) {
    console.error(
      `${error.stdout ?? ''}${error.stderr ?? ''}${command} failed: ${error.code ?? `exit ${error.status}`}`,
    );
    process.exit(1);
  }
}

export function filesUnder(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => (name === 'build' ? [] : filesUnder(join(path, name))));
}

export function isStale(output, ...sources) {
  const built = statSync(output, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return sources.flatMap(filesUnder).some((file) => statSync(file).mtimeMs > built);
}
