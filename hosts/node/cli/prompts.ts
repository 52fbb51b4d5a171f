import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { ForewritError } from '../../portable/errors.js';

const MIN_PASSPHRASE_LENGTH = 8;

const hasTerminal = (): boolean => process.stdin.isTTY === true && process.stderr.isTTY === true;

async function ask(question: string, isSecret: boolean): Promise<string> {
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output: isSecret ? silence : process.stderr, terminal: true });
  if (isSecret) process.stderr.write(question);
  const cancelled = new Promise<never>((_, reject) => {
    reader.once('close', () => reject(new ForewritError('CANCELLED', 'cancelled; nothing was changed')));
  });
  let answer: string | undefined;
  try {
    answer = await Promise.race([reader.question(isSecret ? '' : question), cancelled]);
    return answer;
  } finally {
    reader.close();
    // Only an answer that was echoed has ended the line.
    if (isSecret || answer === undefined) process.stderr.write('\n');
  }
}

/** Throws unless `yes` was given or a person at a terminal agrees. */
export async function confirm(question: string, yes: boolean | undefined): Promise<void> {
  if (yes) return;
  if (!hasTerminal())
    throw new ForewritError(
      'CONFIRMATION-NEEDED',
      'there is no terminal to ask on; nothing was changed. Add --yes to go ahead',
    );
  if (!/^y(es)?$/i.test((await ask(`${question} [y/N] `, false)).trim()))
    throw new ForewritError('CANCELLED', 'cancelled; nothing was changed');
}

export const canAskPassphrase = (): boolean => hasTerminal() || Boolean(process.env.FOREWRIT_PASSPHRASE);

export async function askPassphrase(what: string): Promise<string> {
  if (process.env.FOREWRIT_PASSPHRASE) return process.env.FOREWRIT_PASSPHRASE;
  if (hasTerminal()) return ask(`Passphrase for ${what}: `, true);
  throw new ForewritError(
    'KEY-LOCKED',
    `${what} needs a passphrase. Run this in a terminal, or set FOREWRIT_PASSPHRASE for this one command`,
  );
}

export async function askNewPassphrase(what: string): Promise<string> {
  const passphrase = await askPassphrase(what);
  if (passphrase.length < MIN_PASSPHRASE_LENGTH)
    throw new ForewritError('PASSPHRASE-WEAK', 'a passphrase needs at least 8 characters; nothing was changed');
  if (process.env.FOREWRIT_PASSPHRASE || passphrase === (await ask('Once more: ', true))) return passphrase;
  throw new ForewritError('PASSPHRASE-DIFFERS', 'the two passphrases differ; nothing was changed');
}
