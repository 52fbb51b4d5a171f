// Whole commands on a small deployment, against a node that does nothing.
import { execFileSync } from 'node:child_process';
import { CLI, Project } from '../support/project.js';
import { sideBySide } from './measure.js';

const COMMANDS = ['--help', 'status', 'pending', 'log', 'verify', 'check', 'publish'];

export async function run() {
  const { dir } = Project.create();
  const timed =
    (...args) =>
    () => {
      const started = performance.now();
      execFileSync(process.execPath, args, { cwd: dir });
      return performance.now() - started;
    };
  const [yardstick, ...times] = await sideBySide(11, timed('-e', '0'), ...COMMANDS.map((name) => timed(CLI, name)));
  return times.map((ours, index) => ({
    work: `forewrit ${COMMANDS[index]}, against bare node`,
    ours,
    yardstick,
    unit: 'ms',
    ratio: ours / yardstick,
    target: 2,
    atMost: true,
  }));
}
