// node victim.js DIR POINT [CALLS]: a gate that is killed. Each handler first adds its receipt's id to DIR/effects.
// At the point `anywhere` it works until somebody else kills it. At the others it kills itself in call number CALLS.
import { appendFileSync } from 'node:fs';
import { openGate } from '../../dist/hosts/node/index.js';

const LANES = 8;
const [dir, point, calls] = process.argv.slice(2);
let made = 0;

function dieAt(here) {
  if (here === point && made === Number(calls)) process.kill(process.pid, 'SIGKILL');
}

function mortal(log) {
  const append = log.append.bind(log);
  log.append = async (segment, offset, bytes) => {
    const isTorn = point === 'mid-append' && made === Number(calls);
    const stored = await append(segment, offset, isTorn ? bytes.subarray(0, -100) : bytes);
    dieAt('mid-append');
    dieAt('after-append');
    return stored;
  };
  return log;
}

function pay(_args, { receiptId }) {
  appendFileSync(`${dir}/effects`, `${receiptId}\n`);
  dieAt('in-handler');
}

const providers = (usual) => ({ ...usual, log: (stream, kind) => mortal(usual.log(stream, kind)) });
const gate = await openGate({ dir, handlers: { pay }, providers });

async function keepCalling() {
  for (;;) {
    made++;
    const { status, reason } = await gate.call('pay', { amount: 5, to: 'acct-7' }, { agent: 'bot' });
    if (made === 1 && status !== 'completed') throw new Error(`the first call did not run: ${reason}`);
    if (made === 1) console.log('working');
    if (point === 'anywhere' && made === 1) for (let lane = 1; lane < LANES; lane++) void keepCalling();
  }
}

await keepCalling();
