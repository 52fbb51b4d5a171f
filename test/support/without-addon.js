import { spawnSync } from 'node:child_process';
import { CLI } from './project.js';

/** Runs the CLI in a Node that refuses to load any addon. */
export const withoutAddon = ({ dir }, args, env = process.env) =>
  spawnSync(process.execPath, ['--no-addons', CLI, ...args], { cwd: dir, env, encoding: 'utf8' });
