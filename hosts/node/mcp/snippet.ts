// The entry for a client's configuration. A client starts its servers in any folder and with little environment.
import { existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The flags that say how the server is reached. */
export interface Launch {
  url?: string;
  header?: string[];
  cwd?: string;
}

const CLI = fileURLToPath(new URL('../cli/main.js', import.meta.url));
/** These say where the deployment's keys and state are. */
const HOMES = ['XDG_CONFIG_HOME', 'XDG_STATE_HOME'];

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
  const homes = HOMES.filter((name) => process.env[name]).map((name) => [name, process.env[name]]);
  const args = [CLI, 'mcp', '--dir', dir, '--agent', agent, '--prefix', prefix, ...server];
  const env = homes.length > 0 ? Object.fromEntries(homes) : undefined;
  return { mcpServers: { [prefix]: { command: process.execPath, args, env } } };
}

function onPath(command: string): string {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => resolve(folder, command));
  return (
    candidates.find((path) => existsSync(path) && statSync(path).isFile() && statSync(path).mode & 0o111) ?? command
  );
}
