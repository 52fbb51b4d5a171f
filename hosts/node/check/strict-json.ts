import { fromUtf8, parseUtf8, toUtf8 } from '../../portable/bytes.js';
import type { Core } from '../../portable/core.js';
import { ForewritError } from '../../portable/errors.js';
import { shortened } from '../policy/wording.js';

const TOKEN = /^("(?:[^"\\]|\\.)*"|[^\s,:\]}]+)/;

/** Refuses what JSON.parse would change in silence, and shows the place. The text is the user's own, so it may be quoted. */
export function parseStrictly(core: Core, text: string): unknown {
  try {
    return parseUtf8(core.run('canonicalize', text)[0]);
  } catch (cause) {
    const { code, message } = cause as ForewritError;
    const [, problem = message, offset] = /^(.*) \(at byte (\d+)\)$/.exec(message) ?? [];
    const bytes = toUtf8(text);
    const token = TOKEN.exec(fromUtf8(bytes.subarray(Number(offset))))?.[1];
    const key = /"[^"]*"\s*:\s*$/.exec(fromUtf8(bytes.subarray(0, Number(offset))).slice(-200))?.[0] ?? '';
    throw new ForewritError(code, token ? `${problem} (at ${key}${shortened(token)})` : problem, { cause });
  }
}
