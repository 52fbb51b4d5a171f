import { parseUtf8, toHex } from '../../portable/bytes.js';
import { Core } from '../../portable/core.js';
import { type AuthorizationVerdict, checkAuthorizationOn } from '../../portable/dispatch/check-authorization.js';
import { type Files, type Judgement, MAX_BUNDLE_BYTES, MAX_FILE_BYTES } from '../../portable/dispatch/judge.js';
import { ForewritError } from '../../portable/errors.js';
import type { Platform } from '../../portable/trust.js';
import { BUNDLE_PATH } from '../files/evidence.js';
import { readWhole, type Source } from '../files/source.js';

const MAX_REQUESTS = 100;

/** One request with the control documents beside it. Its files are read once, so what is shown is what was checked. */
export class Bundle {
  readonly #core: Core;

  private constructor(
    private readonly platform: Platform,
    readonly requestId: string,
    private readonly files: Files,
  ) {
    this.#core = new Core(platform.module);
  }

  /** Each request in the sources, which are those of one folder. */
  static async *allIn(platform: Platform, sources: Source[]): AsyncGenerator<Bundle> {
    const inside = sources.map((source) => ({ source, path: BUNDLE_PATH.exec(source.path)?.[2] as string }));
    const requests = new Set(inside.flatMap(({ path }) => /^inbox\/([^/]+)\//.exec(path)?.[1] ?? []));
    if (requests.size > MAX_REQUESTS) {
      throw new ForewritError('TOO-MANY-REQUESTS', 'that inbox has over 100 requests. Copy out those that you need');
    }
    for (const requestId of requests) {
      const files: Files = {};
      let room = MAX_BUNDLE_BYTES;
      for (const { source, path } of inside) {
        if (!path.startsWith('control/') && !path.startsWith(`inbox/${requestId}/`)) continue;
        const fits = source.size <= Math.min(MAX_FILE_BYTES, room);
        files[path] = fits ? await readWhole(source) : { oversized: true };
        if (fits) room -= source.size;
      }
      yield new Bundle(platform, requestId, files);
    }
  }

  checkAt(now: string): Promise<AuthorizationVerdict> {
    return checkAuthorizationOn(this.platform, { files: this.files, requestId: this.requestId, now });
  }

  /** SHA-256 of the file of the key that the control documents rest on. */
  get fingerprint(): string | undefined {
    const key = this.files['control/trust-root.pub'];
    return key instanceof Uint8Array ? this.#digest(key) : undefined;
  }

  /** When the bundle says that it became whole. It is a moment to check at, and no more. */
  get claimedTime(): string | undefined {
    try {
      const time = parseUtf8<{ observed_at: unknown }>(this.#bytes('authorization/gate-replay.json')).observed_at;
      return typeof time === 'string' ? time : undefined;
    } catch {
      return undefined;
    }
  }

  /** Only after a check has passed. The plan's bytes are there because its integers can exceed a number. */
  contents(): { plan: Record<string, string>; planBytes: Uint8Array; approvals: Record<string, string>[] } {
    type Signed = { artifact_type: string; claims: Record<string, string> };
    const { evidence_sha256s: covered } = parseUtf8<Judgement>(this.#bytes('authorization/gate-decision.json'));
    // Only what the signed decision names: any other file could have been put beside them.
    const byDigest = new Map(
      Object.values(this.files).flatMap((file) => (file instanceof Uint8Array ? [[this.#digest(file), file]] : [])),
    );
    const approvals = (covered ?? [])
      .map((digest) => parseUtf8<Signed>(byDigest.get(digest) as Uint8Array))
      .flatMap(({ artifact_type, claims }) => (artifact_type === 'approval' ? [claims] : []));
    const planBytes = this.#bytes('action-plan.json');
    return { plan: parseUtf8(planBytes), planBytes, approvals };
  }

  #digest(bytes: Uint8Array): string {
    return toHex(this.#core.run('sha256', bytes)[0]);
  }

  #bytes(name: string): Uint8Array {
    return this.files[`inbox/${this.requestId}/${name}`] as Uint8Array;
  }
}
