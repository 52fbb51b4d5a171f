// The entry for a client's configuration. A client starts its servers in any folder and with little environment.
import { existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { URL_VARIABLE } from '../fleet.js';
import { variablesIn } from './http-headers.js';

/** The flags that say how the server is reached. */
export interface Launch {
  url?: string;
  header?: string[];
  cwd?: string;
}

const CLI = fileURLToPath(new URL('../cli/main.js', import.meta.url));
/** These say where keys, state and certificates are, and hold no secret. */
const PLACES = ['XDG_CONFIG_HOME', 'XDG_STATE_HOME', 'FOREWRIT_SSH_AGENT', 'NODE_EXTRA_CA_CERTS'];

/** The variables that the proxy needs too, but whose values are not for printing. */
export const secretsFor = ({ header = [] }: Launch): string[] => [
  ...new Set([...header.flatMap(variablesIn), ...(process.env[URL_VARIABLE] ? [URL_VARIABLE] : [])]),
];

export function snippetFor(
  { dir, prefix, agent }: { dir: string; prefix: string; agent: string },
  { url, header = [], cwd = '.' }: Launch,
  [command = '', ...words]: string[],
): { mcpServers: Record<string, unknown> } {
  // A plain word such as `run` stays one even if a folder has that name. With --cwd it still means the same.
  const absolute = (word: string): string =>
    /[./]/.test(word) && existsSync(resolve(cwd, word)) ? resolve(cwd, word) : word;
  const server =
    url === undefined
      ? [
          '--cwd',
          resolve(cwd),
          '--',
          command.includes('/') ? resolve(cwd, command) : onPath(command),
          ...words.map(absolute),
        ]
      : ['--url', url, ...header.flatMap((line) => ['--header', line])];
  const places = PLACES.filter((name) => process.env[name]).map((name) => [name, process.env[name]]);
  const args = [CLI, 'mcp', '--dir', dir, '--agent', agent, '--prefix', prefix, ...server];
  const env = places.length > 0 ? Object.fromEntries(places) : undefined;
  return { mcpServers: { [prefix]: { command: process.execPath, args, env } } };
}

function onPath(command: string): string {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => resolve(folder, command));
  return (
    candidates.find((path) => existsSync(path) && statSync(path).isFile() && statSync(path).mode & 0o111) ?? command
  );
}
