// Loads the built modules for the simulator, optionally with one of them changed. They run as they are shipped, down
// to real-disk.js. Only what they import from outside is replaced: the file system, the addon and randomness.
import * as nodeCrypto from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { verifyRemembering } from './keys.js';

const HOSTS = fileURLToPath(new URL('../../dist/hosts/', import.meta.url));
const MODULES = [
  'node/admin/change-authority',
  'node/admin/install',
  'node/admin/issue',
  'node/evidence/audit',
  'node/evidence/coordinator',
  'node/evidence/diagnosis',
  'node/evidence/recovery',
  'node/gate/approvals',
  'node/gate/gate',
  'node/gate/waiting',
  'node/providers/local',
  'node/signatures',
  'portable/authority',
  'portable/replay',
];
const require = createRequire(import.meta.url);

/** Gives a function that runs the bundle afresh, with some imports and globals replaced. */
async function compile(modules, mutation) {
  const mutate = (bundler) =>
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (path !== `${HOSTS}node/${mutation?.file}`) return;
      const source = readFileSync(path, 'utf8');
      const found = source.split(mutation.remove).length - 1;
      if (found !== 1) throw new Error(`${mutation.file} has ${found} of: ${mutation.remove}`);
      return { contents: source.replace(mutation.remove, mutation.insert ?? '') };
    });
  const { outputFiles } = await build({
    stdin: { contents: modules.map((name) => `export * from './${name}.js';`).join('\n'), resolveDir: HOSTS },
    bundle: true,
    write: false,
    format: 'cjs',
    platform: 'node',
    packages: 'external',
    external: ['*/native.js'],
    logLevel: 'silent',
    plugins: mutation?.file ? [{ name: 'mutate', setup: mutate }] : [],
  });
  const body = new Function('module', 'require', 'crypto', 'performance', `'use strict';${outputFiles[0].text}`);
  return (imports, globals) => {
    const module = {};
    const load = (name) =>
      name.endsWith('/native.js') ? { native: () => imports.native } : (imports[name] ?? require(name));
    body(module, load, globals.crypto, globals.performance ?? performance);
    return module.exports;
  };
}

/** `mutation` is one of mutations.js. */
export async function loadProduction(mutation) {
  const [kernel, disk] = await Promise.all([
    compile(MODULES, mutation),
    compile(['node/providers/real-disk'], mutation),
  ]);
  const entropy = { random: undefined };
  const randomUUID = () => Buffer.from(getRandomValues(new Uint8Array(16))).toString('hex');
  const getRandomValues = (bytes) => {
    for (let at = 0; at < bytes.length; at++) bytes[at] = entropy.random.uint32();
    return bytes;
  };
  const code = {
    ...kernel(
      { 'node:crypto': { ...nodeCrypto, verify: verifyRemembering } },
      { crypto: { getRandomValues, randomUUID } },
    ),
  };
  return {
    ...code,
    /** Set `random` before anything is salted. */
    entropy,
    addonOmits: mutation?.addonOmits,
    /** One process's own copy of the real disk, on its system calls. */
    diskOn(calls) {
      const imports = {
        native: calls.addon,
        'node:fs': calls.sync,
        'node:fs/promises': calls.promises,
        'node:crypto': { randomUUID: () => entropy.random.uint32() },
      };
      return disk(imports, { performance: calls.performance }).realDisk;
    },
  };
}
