// One of several processes on a log. Each message says how many calls to keep in flight for a second.
import { openGate } from 'forewrit';
import { rateOf } from './measure.js';

const gate = await openGate({ dir: process.argv[2], handlers: { pay: async ({ amount }) => ({ refunded: amount }) } });
const note = 'Refund for a parcel that arrived late. '.repeat(18);

async function call(n) {
  const { status, reason } = await gate.call('pay', { amount: n % 1000, to: `acct-${n}`, note }, { agent: 'bot' });
  if (status !== 'completed') throw new Error(reason);
}

process.on('message', async (inFlight) => process.send(await rateOf(call, 1000, inFlight)));
process.on('disconnect', () => gate.close());
process.send(0);
