import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ForewritError } from '../../portable/errors.js';
import type { Draft } from '../../portable/payloads.js';
import type { CallOptions } from '../gate/call.js';
import type { Handlers } from '../gate/gate.js';
import { plainCopy } from '../gate/plain-copy.js';
import { projectLayout } from '../layout.js';
import { measure } from '../measured/measure.js';
import { compilePolicy, readPolicy } from '../policy/compile.js';
import type { Providers } from '../ports.js';

const MAX_VECTORS = 64;
const MAX_MARKERS = 64;
const MAX_MARKER_BYTES = 4096;
/** A shorter one would be found by chance, in a digest or a signature. */
const MIN_MARKER_BYTES = 8;

/** A call that the policy allows, at once or after approval. */
export interface Vector extends Pick<CallOptions, 'agent' | 'subject' | 'tenant' | 'purpose'> {
  operation: string;
  args?: unknown;
}

/** One isolated deployment. Whenever a factory is given the same id, it must reach the same storage. */
export interface Isolated {
  /** 32 hexadecimal digits. */
  id: string;
  /** A temporary folder, all of which is searched for secrets and then deleted. */
  dir: string;
}

/** The providers are empty at first. The run creates their state, and closes them. */
export type ProvidersFactory = (usual: Providers, deployment: Isolated) => Providers | Promise<Providers>;

export interface ConformanceOptions {
  /** The folder that holds `forewrit.yaml`. By default, the current one. No deployment in it is touched. */
  dir?: string;
  /** The path of another policy file, or the text of one. */
  policy?: string;
  /** At least one for each operation. */
  vectors: Vector[];
  /** They really run, many times. An operation with neither one of these nor a handler module gets a stand-in. */
  handlers?: Handlers;
  providers?: ProvidersFactory;
  /** A module that exports `providers`, `handlers` or both, so that a child process can have them too. */
  module?: URL | string;
  /** Secrets that you planted in arguments, results or errors. The run plants some of its own. */
  markers?: string[];
  /** Runs only the scenarios with these names. The report lists the others as not run. */
  only?: string[];
}

export interface Plan {
  draft: Draft;
  /** Where the policy's relative paths start. */
  dir: string;
  vectors: Vector[];
  handlers: Handlers;
  providers: ProvidersFactory | undefined;
  module: string | undefined;
  /** What the module exports. */
  exported: Pick<ConformanceOptions, 'handlers' | 'providers'>;
}

export const invalid = (message: string): Error => new ForewritError('OPTION-INVALID', message);

export async function planOf(options: ConformanceOptions): Promise<Plan> {
  const { vectors, markers = [], policy = projectLayout(options.dir ?? '.').policy } = options;
  if (!Array.isArray(vectors) || vectors.length === 0)
    throw invalid('vectors must list an allowed call for each operation, as { operation, args, agent }');
  if (vectors.length > MAX_VECTORS) throw invalid('vectors is over the limit of 64, or 1,024 cases. Split the run');
  if (!Array.isArray(markers) || markers.length > MAX_MARKERS) throw invalid('markers must be a list of at most 64');
  const sizes = markers.map((marker) => (typeof marker === 'string' ? Buffer.byteLength(marker) : 0));
  if (sizes.some((size) => size < MIN_MARKER_BYTES || size > MAX_MARKER_BYTES))
    throw invalid('each marker must be text of 8 to 4,096 bytes');

  const isText = /\n|: /.test(policy);
  const now = Date.now();
  const draft = isText ? compilePolicy(policy, { file: 'policy', now }) : readPolicy(policy, { now });
  const isPath = typeof options.module === 'string' && !options.module.startsWith('file:');
  const module = isPath ? pathToFileURL(options.module as string).href : options.module?.toString();
  const exported: Plan['exported'] = module ? await import(module) : {};
  if (module && !exported.handlers && !exported.providers)
    throw invalid(`${module} exports neither providers nor handlers`);
  const handlers = options.handlers ?? exported.handlers ?? {};
  const named = [...vectors.map((vector) => vector?.operation), ...Object.keys(handlers)];
  for (const name of named)
    if (!Object.hasOwn(draft.manifest.operations, name))
      throw invalid(`the policy has no operation ${JSON.stringify(name)}, yet a vector or a handler names it`);
  const dir = resolve(options.dir ?? (isText ? '.' : dirname(policy)));
  return {
    draft: await measure(draft, dir, Object.keys(handlers)),
    dir,
    vectors: plainCopy(vectors).value as Vector[],
    handlers,
    providers: options.providers ?? exported.providers,
    module,
    exported,
  };
}
