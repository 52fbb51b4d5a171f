// Runs each uvu file in a process of its own, and adds up the results. Arguments select files by part of their name.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';

const FILE_TIMEOUT_MS = 300_000;
const folder = fileURLToPath(new URL('.', import.meta.url));
const wanted = process.argv.slice(2);
const files = readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith('.test.js') && (wanted.length === 0 || wanted.some((part) => name.includes(part))))
  .sort();
const totals = { passed: 0, failed: 0, skipped: 0 };

function runFile(name) {
  const started = Date.now();
  const options = { timeout: FILE_TIMEOUT_MS, maxBuffer: 1 << 26, env: { ...process.env, NO_COLOR: '1' } };
  return new Promise((resolve) => {
    execFile(process.execPath, [folder + name], options, (error, stdout, stderr) => {
      const count = (label) => Number(new RegExp(`^\\s+${label}:\\s+(\\d+)`, 'm').exec(stdout)?.[1] ?? 0);
      const [passed, skipped] = [count('Passed'), count('Skipped')];
      // A file that crashed, hung or ran nothing counts as a failure, whatever it printed.
      const failed = Math.max(count('Total') - passed, error || passed + skipped === 0 ? 1 : 0);
      totals.passed += passed;
      totals.failed += failed;
      totals.skipped += skipped;
      console.log(`${failed ? 'FAIL' : 'ok  '} ${name} (${passed} in ${((Date.now() - started) / 1000).toFixed(1)} s)`);
      if (failed) console.log(stdout + stderr);
      else for (const line of stdout.match(/^skipped: .*/gm) ?? []) console.log(`     ${line}`);
      resolve();
    });
  });
}

await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    while (files.length > 0) await runFile(files.shift());
  }),
);
console.log(`${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
