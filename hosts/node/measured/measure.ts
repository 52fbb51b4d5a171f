// Bundles a policy's handler modules for signing. It runs none of their code, since people's keys are near.
import { realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { BuildFailure, Message, Plugin } from 'esbuild';
import { grouped } from '../../portable/counted.js';
import { ForewritError } from '../../portable/errors.js';
import type { Draft, MeasuredHandler } from '../../portable/payloads.js';
import { LIMITS } from '../policy/limits.js';
import { BUNDLE, loadsCode } from './load.js';

const ENTRY = 'forewrit-handlers';

/** What esbuild would let pass, although the bundle would then reach for code that it does not hold. */
const UNMEASURABLE = [
  'unsupported-dynamic-import',
  'unsupported-require-call',
  'indirect-require',
  'direct-eval',
  'empty-import-meta',
  'empty-glob',
];

const refuseLoaders: Plugin = {
  name: 'measure',
  setup(build) {
    const refusal = (text: string) => ({ errors: [{ text }] });
    build.onResolve({ filter: /^[^.]/ }, ({ path }) => {
      if (path === 'forewrit') return { external: true };
      return loadsCode(path) ? refusal(`${path} loads code from outside the bundle`) : undefined;
    });
    build.onLoad({ filter: /\.node$/ }, () => refusal('a native addon cannot be bundled'));
  },
};

/** The draft with its handlers' code. `dir` is the project's folder, and `skipped` are operations to leave out. */
export async function measure(draft: Draft, dir: string, skipped: string[] = []): Promise<Draft> {
  const handlers = Object.entries(draft.manifest.operations)
    .flatMap(([name, { handler }]) => (handler && 'module' in handler ? [{ name, ...handler }] : []))
    .filter(({ name }) => !skipped.includes(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  if (handlers.length === 0) return draft;
  const code = await bundle(entryOf(handlers), realpathSync(dir));
  const size = Buffer.byteLength(JSON.stringify(code));
  if (size <= LIMITS.payloadBytes) return { ...draft, modules: { [BUNDLE]: code } };
  throw new ForewritError(
    'HANDLER-UNMEASURABLE',
    `the handlers and their imports come to ${grouped(size)} bytes; the limit is 4 MiB. Import less`,
  );
}

function entryOf(handlers: (MeasuredHandler & { name: string })[]): string {
  const imports = handlers.map(({ module, export: name }, index) => {
    return `import { ${name} as handler${index} } from ${JSON.stringify(isAbsolute(module) ? module : `./${module}`)};`;
  });
  const pairs = handlers.map(({ name }, index) => `[${JSON.stringify(name)}, handler${index}]`);
  return `${imports.join('\n')}\nexport default [${pairs.join(', ')}];`;
}

async function bundle(contents: string, dir: string): Promise<string> {
  const esbuild = await import('esbuild').catch((cause) => {
    const message = 'handler modules are bundled with esbuild, which could not be loaded. Run `npm install esbuild`';
    throw new ForewritError('ESBUILD-MISSING', message, { cause });
  });
  try {
    const { outputFiles } = await esbuild.build({
      stdin: { contents, resolveDir: dir, sourcefile: ENTRY },
      absWorkingDir: dir,
      bundle: true,
      write: false,
      platform: 'node',
      format: 'cjs',
      target: 'node26',
      // Modules are written for strict mode, and the bundle's `require` also serves their `import()`.
      banner: { js: '"use strict";' },
      supported: { 'dynamic-import': false },
      plugins: [refuseLoaders],
      logLevel: 'silent',
      logOverride: Object.fromEntries(UNMEASURABLE.map((name) => [name, 'error'])),
    });
    return (outputFiles[0] as { text: string }).text;
  } catch (cause) {
    const problems = (cause as BuildFailure).errors?.slice(0, LIMITS.problems).map(describe) ?? [String(cause)];
    const lines = ['the handlers cannot be measured. Fix or remove these, and publish again:', ...problems];
    throw new ForewritError('HANDLER-UNMEASURABLE', lines.join('\n'), { cause });
  }
}

function describe({ location, text }: Message): string {
  if (!location || location.file === ENTRY) return `  a handler in forewrit.yaml: ${text}`;
  return `  ${location.file}:${location.line}:${location.column + 1}: ${text}`;
}
