import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ForewritError } from '../../../portable/errors.js';
import { publicKeyOf } from '../../keys/key-signer.js';
import { newKey, writeKey } from '../../keys/key-tools.js';
import { keyPath } from '../../keys/keyring.js';
import { findLayout } from '../../layout.js';
import { defineCommand } from '../command.js';
import { askNewPassphrase } from '../prompts.js';

export const command = defineCommand({
  usage: ['FILE [--dev]', '--service NAME'],
  about: 'Makes an Ed25519 key and prints its public half, for `init` or `rotate --public-key`.',
  options: {
    dev: { about: 'give it no passphrase' },
    service: { value: 'NAME', about: "make a gate's key, where this deployment looks for the grant of that name" },
  },
  maxPositionals: 1,
  examples: ['forewrit keygen approver.pem'],
  async run({ dir, options: { dev, service }, positionals: [file] }) {
    if ((file === undefined) === (service === undefined))
      throw new ForewritError('USAGE', 'give a FILE or --service NAME. See `forewrit keygen --help`');
    const key = newKey();
    const publicKey = publicKeyOf(key);
    const path =
      service === undefined
        ? resolve(file as string)
        : keyPath(findLayout(dir).keys, { name: service, key: publicKey });
    if (existsSync(path))
      throw new ForewritError('KEY-EXISTS', `${path} exists, and was left as it is. Name another file`);
    await writeKey(path, key, dev || service !== undefined ? undefined : await askNewPassphrase('the new key'));
    return { json: { file: path, publicKey }, text: `Wrote ${path}. Its public key:\n${publicKey}` };
  },
});
