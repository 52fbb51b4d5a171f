// One gate process of a fleet, driven by its parent through fleet.js.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openGate } from '../../dist/hosts/node/index.js';

const LANES = 3;
/** Between a lane's calls. With less, the load would starve the commands that are run beside it. */
const REST_MS = 40;
const BOT = { agent: 'bot' };
/** Each time that the handler ran: its receipt's id, and the amount. */
const effects = [];
const reasons = {};
let gate;
let lanes = [];
let isLoaded = false;
let pausedFile;

function pausing(usual) {
  const state = Object.create(usual.state);
  state.advance = (from, to) => {
    if (pausedFile && to.stream.primary.size > from.stream.primary.size) {
      writeFileSync(pausedFile, '');
      pausedFile = undefined;
      process.kill(process.pid, 'SIGSTOP');
    }
    return usual.state.advance(from, to);
  };
  return { ...usual, state };
}

async function pay(amount) {
  const { status, reason, requestId } = await gate.call('pay', { amount, to: 'shop' }, BOT);
  reasons[reason] = (reasons[reason] ?? 0) + 1;
  return { status, reason, requestId };
}

const actions = {
  async open() {
    const handlers = { pay: ({ amount }, { receiptId }) => void effects.push({ receiptId, amount }) };
    gate = await openGate({ handlers, providers: pausing, deadlineMs: 60_000 });
  },
  pay,
  load() {
    isLoaded = true;
    lanes = Array.from({ length: LANES }, async () => {
      while (isLoaded) await pay(1).then(() => sleep(REST_MS));
    });
  },
  async rest() {
    isLoaded = false;
    await Promise.all(lanes);
    // The outcomes that are still owed ride with this denial, which has none.
    await pay(9999);
  },
  /** The process stops itself between steps 4 and 5 of its next commit, after making the file. */
  pauseBeforeAdvance(file) {
    pausedFile = file;
  },
  report: () => ({ effects, reasons, health: gate.health() }),
  close: () => gate.close(),
};

process.on('message', async ([id, action, args]) => process.send([id, await actions[action](...args)]));
process.on('disconnect', () => process.exit());
