// The official client and the real filesystem server, with and without the proxy between them.
import { connect, FILESYSTEM, proxied } from '../mcp/support/harness.js';
import { BOT, Project } from '../support/project.js';
import { rateOf, sideBySide } from './measure.js';

const MIB = 1 << 20;
/** V8 optimizes by count of calls, so each side gets the same number. */
const WARM_UP_CALLS = 4000;

function addedRow(when, rates) {
  const [through, without, yardstick] = rates.map((rate) => 1000 / rate);
  const ours = through - without;
  return {
    work: `MCP proxy: added to a call, ${when}, against gate.call`,
    ours,
    yardstick,
    unit: 'ms',
    ratio: ours / yardstick,
  };
}

export async function run() {
  const project = new Project();
  const line = 'The quick brown fox jumps over the lazy dog, 0123456789 times.\n';
  project.write('files/small.txt', line);
  // The server sends a file's text twice, so this makes a result of 5 MiB.
  project.write('files/large.txt', line.repeat((2.5 * MIB) / (line.length + 1)));
  const [command, ...args] = [...FILESYSTEM, project.path('files')];
  project.must('mcp', 'init', '--yes', '--dev', '--', command, ...args);
  const direct = await connect({ command, args });
  const gated = await connect(proxied(project, '--', command, ...args));
  const gate = await Project.create().open({ handlers: { pay: () => 'paid' } });

  const read = (client, name) => async () => {
    const { isError } = await client.call('read_text_file', { path: project.path('files', name) });
    if (isError) throw new Error(`${name} was not read`);
  };
  const call = async () => {
    const { status } = await gate.call('pay', { amount: 1, to: 'acct-7' }, BOT);
    if (status !== 'completed') throw new Error(`the call was ${status}`);
  };
  const rates = (rounds, milliseconds, ...works) =>
    sideBySide(rounds, ...works.map((work) => () => rateOf(work, milliseconds)));
  const small = [read(gated, 'small.txt'), read(direct, 'small.txt'), call];
  try {
    await rates(1, 2000, ...small);
    const cold = addedRow('first calls', await rates(7, 300, ...small));
    for (const work of small) for (let n = 0; n < WARM_UP_CALLS; n++) await work();
    const warm = addedRow('warm', await rates(11, 300, ...small));
    const [ours, yardstick] = (await rates(7, 500, read(gated, 'large.txt'), read(direct, 'large.txt'))).map(
      (rate) => 5 * rate,
    );
    return [
      cold,
      { ...warm, target: 1.5, atMost: true },
      {
        work: 'MCP proxy: a 5 MiB result, against direct',
        ours,
        yardstick,
        unit: 'MiB/s',
        ratio: ours / yardstick,
        target: 0.5,
      },
    ];
  } finally {
    await Promise.all([direct.close(), gated.close(), gate.close()]);
  }
}
