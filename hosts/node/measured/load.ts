// Runs the executable bundle straight from the verified release. No file is read, so none can be swapped.
import { createRequire, isBuiltin } from 'node:module';
import { compileFunction } from 'node:vm';
import { Reason } from '../../../core/codes.js';
import { ForewritError } from '../../portable/errors.js';
import { wrap } from '../gate/envelopes.js';
import type { Handler } from '../gate/flight.js';
import { NoEffect } from '../gate/results.js';
import type { CodeLoader } from '../gate/toolbox.js';

/** The bundle's one module: CommonJS, whose default export is a list of operations and their handlers. */
export const BUNDLE = 'handlers.cjs';

/** Their whole purpose is to run code from outside the bundle. */
export const loadsCode = (specifier: string): boolean => /^(node:)?(module|vm)$/.test(specifier);

/** `NoEffect` must be the gate's own class, so this package is never bundled. */
const LIBRARY = { ForewritError, NoEffect, Reason, wrap };

function requireMeasured(specifier: string): unknown {
  if (specifier === 'forewrit') return LIBRARY;
  if (isBuiltin(specifier) && !loadsCode(specifier)) return createRequire(import.meta.url)(specifier);
  throw new ForewritError('MODULE_NOT_FOUND', `${JSON.stringify(specifier)} is not in the signed bundle`);
}

function evaluate(code: string): Map<string, Handler> {
  try {
    const module = { exports: {} as { default: [string, Handler][] } };
    compileFunction(code, ['module', 'require'], { filename: `forewrit:${BUNDLE}` })(module, requireMeasured);
    const [name] = module.exports.default.find(([, handler]) => typeof handler !== 'function') ?? [];
    if (name !== undefined) throw new Error(`the handler of ${JSON.stringify(name)} is not a function`);
    return new Map(module.exports.default);
  } catch (cause) {
    const message = `the signed handlers could not be loaded: ${cause instanceof Error ? cause.message : cause}`;
    throw new ForewritError('HANDLER-INVALID', `${message}. Fix them, and run \`forewrit publish\``, { cause });
  }
}

/** A release that brings the same code keeps the running copy, with its connections and caches. */
export function bundleLoader(): CodeLoader {
  let running: { code: string; handlers: Map<string, Handler> } | undefined;
  return async ({ release, operations }) => {
    const code = release['executable-bundle'].body.payload.modules[BUNDLE];
    if (code === undefined) return new Map();
    if (running?.code !== code) running = { code, handlers: evaluate(code) };
    return new Map([...running.handlers].filter(([name]) => 'module' in (operations.get(name)?.handler ?? {})));
  };
}
