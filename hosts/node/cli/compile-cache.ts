import { statSync } from 'node:fs';
import { enableCompileCache } from 'node:module';
import { fileURLToPath } from 'node:url';

/** Whoever can write to the cache can run code. So it lies beside the code, and only that code's owner has one. */
export function keepCompiledCode(): void {
  const dist = fileURLToPath(new URL('../../../', import.meta.url));
  if (statSync(dist).uid !== process.geteuid?.()) return;
  const usual = process.umask(0o077);
  enableCompileCache(`${dist}compile-cache`);
  process.umask(usual);
}
