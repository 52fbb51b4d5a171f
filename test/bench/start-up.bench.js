// Loading a command, and whole commands on a small deployment, against a node that does nothing.
import { execFileSync } from 'node:child_process';
import { COMMANDS } from '../../dist/hosts/node/cli/commands.js';
import { CLI, Project } from '../support/project.js';
import { sideBySide } from './measure.js';

const WHOLE = ['--help', 'status', 'pending', 'log', 'verify', 'check', 'publish'];

const rowOf = (work, ours, yardstick) => ({
  work: `${work}, against bare node`,
  ours,
  yardstick,
  unit: 'ms',
  ratio: ours / yardstick,
  target: 2,
  atMost: true,
});

export async function run() {
  const { dir } = Project.create();
  const timed =
    (...args) =>
    () => {
      const started = performance.now();
      execFileSync(process.execPath, args, { cwd: dir });
      return performance.now() - started;
    };
  const names = Object.values(COMMANDS).flatMap(Object.keys);
  const [bare, ...loads] = await sideBySide(7, timed('-e', '0'), ...names.map((name) => timed(CLI, name, '--help')));
  const slowest = loads.indexOf(Math.max(...loads));
  const [yardstick, ...times] = await sideBySide(11, timed('-e', '0'), ...WHOLE.map((name) => timed(CLI, name)));
  return [
    rowOf(`The slowest command to load (${names[slowest]})`, loads[slowest], bare),
    ...times.map((ours, index) => rowOf(`forewrit ${WHOLE[index]}`, ours, yardstick)),
  ];
}
