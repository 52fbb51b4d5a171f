import { readFileSync } from 'node:fs';
import { grouped } from '../../portable/counted.js';
import { ForewritError } from '../../portable/errors.js';
import type { Draft } from '../../portable/payloads.js';
import { compileApprovals } from './approvals.js';
import { compileLeases } from './leases.js';
import { LIMITS } from './limits.js';
import { compileManifest, declaredNames } from './manifest.js';
import { type Place, rootPlace } from './place.js';
import { RuleCompiler } from './rules.js';
import { checkSchema } from './schema-problems.js';
import { compileSettings } from './settings.js';
import { printable } from './wording.js';

export { PolicyError, type Problem } from './problems.js';
export { policyJsonSchema } from './schema.js';

export interface CompileOptions {
  /** The time from which durations count, and before which no lease may expire. */
  now: number;
  revokedLeases?: string[];
}

function checkCounts(root: Place): void {
  for (const section of ['operations', 'leases', 'rules'] as const) {
    const entries = root.at(section).entries();
    const message = `the policy has ${grouped(entries.length)} ${section}; the limit is ${grouped(LIMITS[section])}.`;
    const [, firstExtra] = entries[LIMITS[section]] ?? [];
    if (!firstExtra) continue;
    firstExtra.reportKey(message, 'Join or remove some.');
    root.problems.throwIfAny();
  }
}

function checkSignedSize(section: Place, payload: unknown): void {
  if (Buffer.byteLength(JSON.stringify(payload)) <= LIMITS.payloadBytes) return;
  section.report(`the ${section.label} would pass the limit of 4 MiB once signed.`, 'Shorten or remove some.');
}

/** Throws a PolicyError that lists the mistakes, each with its line and a fix. `file` is the name to show in them. */
export function compilePolicy(text: string, options: CompileOptions & { file: string }): Draft {
  const root = rootPlace(text, options.file);
  checkCounts(root);
  checkSchema(root);
  const declared = declaredNames(root);
  // With no operations to go by, every use of one would be reported as well.
  if (declared.operations.names.size === 0) root.problems.throwIfAny();

  const manifest = compileManifest(root, declared);
  const leases = compileLeases(root.at('leases'), declared, options.now, new Set(options.revokedLeases));
  const soundLeases = root.at('leases').isFaulty ? undefined : Object.values(leases);
  const rules = new RuleCompiler(declared, manifest, soundLeases, options.now).compile(root.at('rules'));
  const settings = compileSettings(root);
  const approvals = compileApprovals(root);

  checkSignedSize(root.at('operations'), manifest);
  checkSignedSize(root.at('leases'), leases);
  checkSignedSize(root.at('rules'), rules);
  root.problems.throwIfAny();
  return { manifest, leases, rules, settings, ...(approvals && { approvals }) };
}

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'ENOENT') {
      const message = `There is no policy at ${printable(path)}. Run \`forewrit init\` to create one.`;
      throw new ForewritError('POLICY-MISSING', message, { cause });
    }
    const message = `Cannot read ${printable(path)} (${code}). Check that it is a file that you may read.`;
    throw new ForewritError('POLICY-UNREADABLE', message, { cause });
  }
}

export const readPolicy = (path: string, options: CompileOptions): Draft =>
  compilePolicy(readText(path), { ...options, file: path });
