// People's keys, for the commands that sign with them.
import { existsSync } from 'node:fs';
import { ForewritError } from '../../portable/errors.js';
import type { Grant, TrustFile } from '../../portable/formats.js';
import type { Signer } from '../../portable/signer.js';
import { currentAuthorization } from '../admin/issue.js';
import { isLocked, keyFileSigner, keySigner, readKeyFile } from '../keys/key-signer.js';
import { newKey, writeKey } from '../keys/key-tools.js';
import { keyPath } from '../keys/keyring.js';
import type { Option } from './command.js';
import { askPassphrase } from './prompts.js';

export const KEY_OPTION = {
  value: 'FILE',
  multiple: true,
  about: "sign with this private key (default: this machine's)",
} as const satisfies Option;

const MAX_TRIES = 3;

const isPassphraseTyped = (): boolean => !process.env.FOREWRIT_PASSPHRASE;

type Holder = Pick<Grant, 'name' | 'key'>;

export const rootOf = (trust: TrustFile): Holder => ({
  name: 'root',
  key: currentAuthorization(trust).body.payload.root,
});

export class People {
  readonly #unlocked = new Map<string, Signer>();
  #lastPassphrase: string | undefined;

  /** `files` are those named with --key. */
  constructor(
    private readonly folder: string,
    private readonly files: string[] = [],
  ) {}

  /**
   * A signer for one of `holders`. `who` says what is needed, for the message if there is none.
   * With `onlyNamed`, a key that was named and does not fit is never replaced by somebody else's.
   */
  async signer(holders: Holder[], who: string, onlyNamed = false): Promise<Signer> {
    const own = holders.map((holder) => keyPath(this.folder, holder)).filter((path) => existsSync(path));
    for (const path of [...this.files, ...(onlyNamed && this.files.length > 0 ? [] : own)]) {
      const signer = await this.#unlock(path);
      if (holders.some(({ key }) => key === signer.publicKey)) return signer;
    }
    throw new ForewritError(
      'KEY-MISSING',
      `this needs the key of ${who}, and none is at hand. Name one with --key FILE`,
    );
  }

  root(trust: TrustFile): Promise<Signer> {
    return this.signer([rootOf(trust)], 'the root');
  }

  /** Signers for the roles that a release needs. */
  async publishers(grants: Grant[]): Promise<Signer[]> {
    const signers: Signer[] = [];
    for (const role of ['policy-administrator', 'adapter-publisher', 'rule-publisher'] as const) {
      signers.push(
        await this.signer(
          grants.filter(({ roles }) => roles.includes(role)),
          `a ${role}`,
        ),
      );
    }
    return signers;
  }

  /** Makes a key, and has it on the disk before anything names it. */
  async make(name: string, passphrase: string | undefined): Promise<Signer> {
    const key = newKey();
    const signer = keySigner(key);
    const path = keyPath(this.folder, { name, key: signer.publicKey });
    await writeKey(path, key, passphrase);
    this.#unlocked.set(path, signer);
    return signer;
  }

  /** Whether its key is on this machine with no passphrase. */
  isBare(holder: Holder): boolean {
    return this.has(holder) && !isLocked(readKeyFile(keyPath(this.folder, holder)));
  }

  has(holder: Holder): boolean {
    return existsSync(keyPath(this.folder, holder));
  }

  async #unlock(path: string): Promise<Signer> {
    const signer =
      this.#unlocked.get(path) ?? (isLocked(readKeyFile(path)) ? await this.#open(path) : keyFileSigner(path));
    this.#unlocked.set(path, signer);
    return signer;
  }

  /** One person's keys usually share a passphrase, so the last one is tried before asking again. */
  async #open(path: string): Promise<Signer> {
    for (let asked = 0; ; asked++) {
      try {
        return keyFileSigner(path, this.#lastPassphrase);
      } catch (error) {
        if (asked === (isPassphraseTyped() ? MAX_TRIES : 1)) throw error;
      }
      this.#lastPassphrase = await askPassphrase(path);
    }
  }
}
