// The official client and the real filesystem server, with and without the proxy between them.
import { connect, FILESYSTEM, proxied } from '../mcp/support/harness.js';
import { BOT, Project } from '../support/project.js';
import { rateOf, sideBySide } from './measure.js';

const MIB = 1 << 20;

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
    const [through, without, durable] = (await rates(11, 300, ...small)).map((rate) => 1000 / rate);
    const [ours, yardstick] = (await rates(7, 500, read(gated, 'large.txt'), read(direct, 'large.txt'))).map(
      (rate) => 5 * rate,
    );
    const added = through - without;
    return [
      {
        work: 'MCP proxy: added to a small call, against gate.call',
        ours: added,
        yardstick: durable,
        unit: 'ms',
        ratio: added / durable,
        target: 1.5,
        atMost: true,
      },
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
