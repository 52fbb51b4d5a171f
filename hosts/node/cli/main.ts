#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { ForewritError } from '../../portable/errors.js';
import type { Command, Invocation, Report } from './command.js';
import { COMMANDS } from './commands.js';
import { keepCompiledCode } from './compile-cache.js';
import { COMMON_OPTIONS, helpFor, overview } from './help.js';
import { visibleLines } from './visible.js';

const COULD_NOT_RUN = 2;

const words = process.argv.slice(2);
const separator = words.includes('--') ? words.indexOf('--') : words.length;
const ownWords = words.slice(0, separator);
const wantsJson = ownWords.includes('--json');

function print(stream: NodeJS.WriteStream, text: string): void {
  if (text !== '') stream.write(`${visibleLines(text)}\n`);
}

async function run(): Promise<Report | number> {
  // The common options may come before the command's name.
  const at = ownWords.findIndex((word, index) => !word.startsWith('-') && ownWords[index - 1] !== '--dir');
  const isHelp = ownWords[at] === 'help';
  const name = isHelp ? ownWords.slice(at + 1).find((word) => !word.startsWith('-')) : ownWords[at];
  if (name === undefined && (ownWords.includes('--version') || ownWords.includes('-v'))) {
    const { version } = JSON.parse(readFileSync(new URL('../../../../package.json', import.meta.url), 'utf8'));
    return { json: { version }, text: version };
  }
  if (name === undefined) return { json: { commands: COMMANDS }, text: overview() };
  const names = Object.values(COMMANDS).flatMap(Object.keys);
  if (!names.includes(name)) {
    const { suggestion } = await import('../policy/wording.js');
    const fix = `${suggestion(name, names)} See \`forewrit --help\``.trimStart();
    throw new ForewritError('USAGE', `there is no command ${JSON.stringify(name)}. ${fix}`);
  }
  keepCompiledCode();
  const { command } = (await import(new URL(`./commands/${name}.js`, import.meta.url).href)) as { command: Command };
  if (isHelp || ownWords.includes('--help') || ownWords.includes('-h'))
    return { json: { help: helpFor(name, command) }, text: helpFor(name, command) };
  return command.run(invocationOf(name, command, ownWords.toSpliced(at, 1)));
}

function invocationOf(name: string, command: Command, args: string[]): Invocation {
  const declared = Object.entries({ ...command.options, ...COMMON_OPTIONS });
  const options = Object.fromEntries(
    declared.map(([flag, { value, multiple = false }]) => [
      flag,
      { type: value ? ('string' as const) : ('boolean' as const), multiple },
    ]),
  );
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    if (positionals.length > command.maxPositionals)
      throw new Error(`${JSON.stringify(positionals.at(-1))} is one word too many`);
    const say = (text: string): void => print(wantsJson ? process.stderr : process.stdout, text);
    const dir = (values.dir as string | undefined) ?? '.';
    return {
      options: values as Invocation['options'],
      positionals,
      rest: words.slice(separator + 1),
      dir,
      json: wantsJson,
      say,
    };
  } catch (error) {
    throw new ForewritError('USAGE', `${(error as Error).message.split(/\.\s/)[0]}. See \`forewrit ${name} --help\``);
  }
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? process.exitCode : COULD_NOT_RUN),
);

try {
  const report = await run();
  process.exitCode = typeof report === 'number' ? report : (report.exitCode ?? 0);
  if (typeof report !== 'number') print(process.stdout, wantsJson ? JSON.stringify(report.json, null, 2) : report.text);
} catch (error) {
  const { code = 'ERROR', message, problems } = error as ForewritError & { problems?: unknown };
  process.exitCode = COULD_NOT_RUN;
  if (wantsJson) print(process.stdout, JSON.stringify({ error: { code, message, problems } }, null, 2));
  print(process.stderr, problems ? message : `forewrit: ${message}`);
}
