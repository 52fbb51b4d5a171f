// Runs each benchmark in a process of its own, one after another, and prints its ratios against their targets.
// Arguments select benchmarks by part of their name. A missed target is reported, and does not fail the run.
import { spawnSync } from 'node:child_process';
import { readdirSync, writeSync } from 'node:fs';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const ROWS_DESCRIPTOR = 3;
const words = process.argv.slice(2);

if (words[0] === '--child') {
  const { run } = await import(`./${words[1]}`);
  writeSync(ROWS_DESCRIPTOR, JSON.stringify(await run()));
} else {
  const isWanted = (name) => words.length === 0 || words.some((word) => name.includes(word));
  const names = readdirSync(new URL('.', import.meta.url)).filter(
    (name) => name.endsWith('.bench.js') && isWanted(name),
  );
  console.log(`Node ${process.version}, ${cpus().length} cores (${cpus()[0].model})\n`);
  console.log(line('Work', 'Forewrit', 'Yardstick', '', 'Ratio', 'Target', ''));
  for (const name of names.sort()) {
    const child = [fileURLToPath(import.meta.url), '--child', name];
    const { status, output } = spawnSync(process.execPath, child, { stdio: ['ignore', 'inherit', 'inherit', 'pipe'] });
    if (status === 0) for (const row of JSON.parse(output[ROWS_DESCRIPTOR])) console.log(describe(row));
    else process.exitCode = 1;
  }
}

function describe({ work, ours, yardstick, unit, ratio, target, atMost }) {
  const isMet = atMost ? ratio <= target : ratio >= target;
  const goal = target === undefined ? '' : `${atMost ? '<=' : '>='} ${target}`;
  return line(
    work,
    figure(ours),
    figure(yardstick),
    unit,
    `${ratio.toFixed(2)}x`,
    goal,
    goal && (isMet ? 'met' : 'SHORT'),
  );
}

function figure(value) {
  return value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

function line(work, ours, yardstick, unit, ratio, target, verdict) {
  const cells = [
    work.padEnd(58),
    ours.padStart(10),
    yardstick.padStart(10),
    unit.padEnd(11),
    ratio.padStart(8),
    target.padEnd(8),
    verdict,
  ];
  return cells.join(' ').trimEnd();
}
