// Runs the examples of the manual in a project that has the package installed.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import { CLI, Project } from './project.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

export function blocks(page, language) {
  const text = readFileSync(`${root}/docs/${page}.md`, 'utf8');
  const found = [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code);
  assert.ok(found.length > 0);
  return found;
}

export class Reader extends Project {
  constructor() {
    super();
    mkdirSync(this.path('node_modules'));
    symlinkSync(root, this.path('node_modules/forewrit'));
  }

  #run(program, ...args) {
    return spawnSync(program, args, { cwd: this.dir, env: { ...process.env, ...this.env }, encoding: 'utf8' });
  }

  shell(script) {
    return this.#run('sh', '-ec', `forewrit() { "$0" "$CLI" "$@"; }; CLI=$1\n${script}`, process.execPath, CLI);
  }

  /** It must succeed. Gives its output. */
  runScript(script) {
    return succeeded(this.shell(script));
  }

  /** Likewise. */
  runModule(code) {
    this.write('example.mjs', code);
    return succeeded(this.#run(process.execPath, 'example.mjs'));
  }
}

function succeeded({ status, stdout, stderr }) {
  assert.is(status, 0, stdout + stderr);
  return stdout;
}
