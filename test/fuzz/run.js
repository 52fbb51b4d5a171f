// node test/fuzz/run.js [--seconds N | --rounds N] [--seed S] [--first ROUND] [TARGET...]
// The seconds are shared between the targets. The work is in a thread, so that a hang can be seen and stopped.
import { inspect, parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { seeded } from '../support/random.js';

const HANG_MS = 30_000;
const MAX_FAULTS_SHOWN = 3;

const repeat = (name, seed, round) => `node test/fuzz/run.js --seed ${seed} --first ${round} --rounds 1 ${name}`;

function supervise() {
  const options = Object.fromEntries(['seconds', 'rounds', 'seed', 'first'].map((name) => [name, { type: 'string' }]));
  const { values, positionals: names } = parseArgs({ options, allowPositionals: true });
  const numbers = Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)]));
  if (!Object.values(numbers).every(Number.isSafeInteger)) throw new Error('each option takes a whole number');
  const progress = new Uint32Array(new SharedArrayBuffer(4));
  const settings = { seed: 1, first: 0, seconds: values.rounds ? Infinity : 10, rounds: Infinity, ...numbers };
  const worker = new Worker(new URL(import.meta.url), { workerData: { ...settings, names, progress } });
  let target;
  let seen;
  setInterval(() => {
    const place = repeat(target, settings.seed, Atomics.load(progress, 0));
    if (place === seen) {
      console.log(`HANG: ${place}`);
      process.exit(1);
    }
    seen = place;
  }, HANG_MS).unref();
  worker.on('message', ({ starting, line, isFault }) => {
    target = starting ?? target;
    if (line) console.log(line);
    if (isFault) process.exitCode = 1;
  });
}

async function fuzz({ seed, first, seconds, rounds, names, progress }) {
  const targets = await import('./targets.js');
  const chosen = names.length > 0 ? names : Object.keys(targets);
  for (const name of chosen) {
    if (!targets[name]) throw new Error(`${name} is not one of ${Object.keys(targets).join(', ')}`);
    parentPort.postMessage({ starting: name });
    const deadline = performance.now() + (1000 * seconds) / chosen.length;
    const count = { accepted: 0, refused: 0, faults: 0 };
    for (let round = first; round < first + rounds && performance.now() < deadline; round++) {
      Atomics.store(progress, 0, round);
      try {
        const random = seeded(seeded(seeded(seed).uint32() + round).uint32());
        count[(await targets[name](random)) ? 'accepted' : 'refused']++;
      } catch (error) {
        const line = `FAULT: ${repeat(name, seed, round)}\n${rounds === 1 ? inspect(error) : error.message.slice(0, 300)}`;
        if (++count.faults <= MAX_FAULTS_SHOWN) parentPort.postMessage({ line, isFault: true });
      }
    }
    parentPort.postMessage({
      line: `${name}: ${count.accepted} accepted, ${count.refused} refused, ${count.faults} faults`,
    });
  }
}

if (isMainThread) supervise();
else await fuzz(workerData);
