// The operator's configuration of a standalone dispatcher. It is among the gate's own files, which no tool call may touch.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { fromUtf8 } from '../../portable/bytes.js';
import { MAX_FILE_BYTES } from '../../portable/dispatch/judge.js';
import { ForewritError } from '../../portable/errors.js';
import { parseDuration } from '../duration.js';
import type { ProjectLayout } from '../layout.js';
import { unlessMissing } from '../providers/real-disk.js';

function schemaFor(dir: string) {
  const path = z
    .string()
    .min(1)
    .transform((given) => resolve(dir, given));
  const duration = 'give a time from 1s to 10m';
  const login = { username: z.string().optional(), passwordFile: path.optional() };
  return z.strictObject({
    version: z.literal(1),
    control: path,
    inbox: path,
    outbox: path,
    signingKey: path,
    context: path.optional(),
    timeout: z
      .string(duration)
      .transform(parseDuration)
      .pipe(z.number(duration).min(1000, duration).max(600_000, duration))
      .optional(),
    maxReplyBytes: z.int().min(1024).max(MAX_FILE_BYTES).optional(),
    valkey: z
      .union(
        [
          z.strictObject({ socket: path, ...login }),
          z.strictObject({
            host: z.string(),
            port: z.int().min(1).max(65535),
            ca: path,
            cert: path.optional(),
            key: path.optional(),
            ...login,
          }),
        ],
        'give either socket, or host, port and ca',
      )
      .optional(),
  });
}

export type Settings = z.infer<ReturnType<typeof schemaFor>>;

export const settingsPath = (layout: ProjectLayout): string => join(layout.data, 'dispatch.yaml');

/** Paths in it are relative to the project's folder. */
export function readSettings(layout: ProjectLayout): Settings {
  const path = settingsPath(layout);
  const bytes = unlessMissing(() => readFileSync(path));
  if (!bytes) {
    const advice = 'Write it with version: 1 and the paths control, inbox, outbox and signingKey';
    throw new ForewritError('DISPATCH-NOT-CONFIGURED', `there is no ${path}. ${advice}`);
  }
  try {
    return schemaFor(layout.dir).parse(parse(fromUtf8(bytes)));
  } catch (cause) {
    const problem = cause instanceof z.ZodError ? z.prettifyError(cause) : (cause as Error).message;
    throw new ForewritError('DISPATCH-SETTINGS-INVALID', `${path} cannot be used:\n${problem}`, { cause });
  }
}
