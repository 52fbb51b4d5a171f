// A versioned resource: accounts on disk, with one file for each version. Making the next version's file either
// succeeds or finds it taken, so a change is atomic against every other process.
import { randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf } from 'forewrit/dispatch';

const stateOf = (number, account) => ({ version: `v${number}`, stateSha256: digestOf(account) });

export class Ledger {
  constructor(folder) {
    this.folder = folder;
  }

  open(id, cents) {
    mkdirSync(this.#path(id), { recursive: true });
    this.#write(id, 1, { cents });
  }

  read(id) {
    const number = readdirSync(this.#path(id)).filter((name) => name.endsWith('.json')).length;
    return { number, account: JSON.parse(readFileSync(join(this.#path(id), `${number}.json`), 'utf8')) };
  }

  /** A change that does not go through the gate. */
  deposit(id, cents) {
    const { number, account } = this.read(id);
    if (!this.#write(id, number + 1, { cents: account.cents + cents })) this.deposit(id, cents);
  }

  /** What a withdrawal would do. It changes nothing. */
  plan(id, cents) {
    const { number, account } = this.read(id);
    const next = { cents: account.cents - cents };
    const summary = `Withdraw ${cents} cents from ${id}, leaving ${next.cents}`;
    return { before: stateOf(number, account), after: stateOf(number + 1, next), summary };
  }

  observe = (id) => {
    const { number, account } = this.read(id);
    return stateOf(number, account);
  };

  /** As an executor behind a server takes it. */
  execute = (action, precondition) =>
    this.withdraw(action.state_binding.resource_id, action.parameters.cents, precondition);

  /** As `openGate` takes it, in place of a handler. */
  withdrawals = {
    plan: ({ account, cents }) => ({ resource: account, ...this.plan(account, cents), reversibility: 'compensable' }),
    observe: this.observe,
    execute: ({ account, cents }, precondition) => this.withdraw(account, cents, precondition),
  };

  withdraw(id, cents, precondition) {
    const { number, account } = this.read(id);
    const { version, stateSha256 } = stateOf(number, account);
    if (version !== precondition.version || stateSha256 !== precondition.stateSha256) return null;
    const next = { cents: account.cents - cents };
    return this.#write(id, number + 1, next) ? { effectId: `${id}:v${number + 1}`, value: next } : null;
  }

  #path(id) {
    return join(this.folder, Buffer.from(id).toString('hex'));
  }

  #write(id, number, account) {
    const draft = join(this.#path(id), randomUUID());
    writeFileSync(draft, JSON.stringify(account), { flush: true });
    try {
      linkSync(draft, join(this.#path(id), `${number}.json`));
      return true;
    } catch (error) {
      if (error.code === 'EEXIST') return false;
      throw error;
    } finally {
      rmSync(draft);
    }
  }
}
