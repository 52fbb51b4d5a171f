import type { Command, Option } from './command.js';
import { COMMANDS } from './commands.js';
import { columns } from './visible.js';

export const COMMON_OPTIONS: Record<string, Option> = {
  dir: { value: 'FOLDER', about: 'the project (default: the current folder)' },
  json: { about: 'print the result as JSON' },
  help: { about: 'print this' },
};

export function overview(): string {
  const groups = Object.entries(COMMANDS).map(([title, commands]) => {
    const rows = Object.entries(commands).map(([name, about]) => [name.padEnd(10), about]);
    return `${title}\n${columns(rows, '  ')}`;
  });
  const intro = 'Forewrit decides tool calls by signed policy, and keeps a signed receipt of each.';
  return [
    intro,
    'Usage: forewrit COMMAND [--dir FOLDER] [--json] [--help]',
    ...groups,
    'Example:\n  forewrit init',
    '`forewrit COMMAND --help` explains a command. It exits with 0, with 1 if the answer is no, and with 2 if it could not run.',
  ].join('\n\n');
}

export function helpFor(name: string, { usage, about, options, examples }: Command): string {
  const rows = Object.entries({ ...options, ...COMMON_OPTIONS }).map(([flag, option]) => [
    `--${flag} ${option.value ?? ''}`,
    option.about,
  ]);
  return [
    `Usage: ${usage.map((form) => `forewrit ${name} ${form}`.trimEnd()).join('\n       ')}`,
    about,
    `Options:\n${columns(rows, '  ')}`,
    `Example${examples.length > 1 ? 's' : ''}:\n${examples.map((example) => `  ${example}`).join('\n')}`,
  ].join('\n\n');
}
