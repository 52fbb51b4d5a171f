// A deployment whose one operation needs two approvals, on a real versioned ledger.
import { Ledger } from '../../examples/dispatch/ledger.js';
import { Project } from '../support/project.js';

export const ACCOUNT = 'account:42';
export const BOT = { agent: 'bot' };
export const RUN = { token: 't1', delegation: 'd1', plan: 'pay the invoice', step: '2' };

export const policyWith = (profile = 'roles: { finance: [fin, both], security: [sec, both] }', rest = '') => `
operations:
  withdraw:
    capability: write
    args: { account: string, cents: integer, note: optional opaque }
    approval: pair
approvals:
  pair: { ${profile} }
leases:
  billing: { agents: [bot, sec], operations: [withdraw], expires: 1d }
${rest}`;

export class Shop extends Project {
  static found(policy = policyWith(), approvers = ['fin', 'sec', 'both']) {
    const shop = new Shop();
    shop.write('forewrit.yaml', policy);
    shop.founded = shop.must('init', '--dev').stdout;
    for (const name of approvers) shop.must('rotate', '--add', name, '--as', 'approver');
    return shop;
  }

  ledger = new Ledger(this.path('ledger'));
  #accounts = 0;

  /** Each test has an account of its own, so that tests can share a deployment. */
  account(cents = 1000) {
    const account = `account:${++this.#accounts}`;
    this.ledger.open(account, cents);
    return account;
  }

  balance = (account) => this.ledger.read(account).account.cents;

  /** Runs `work` with a gate, and closes it. */
  async withGate(work, { provider = {}, ...approvals } = {}) {
    const handlers = { withdraw: { ...this.ledger.withdrawals, ...provider } };
    const gate = await this.open({ handlers, approvals: { context: () => RUN, ...approvals } });
    try {
      return await work(gate);
    } finally {
      await gate.close();
    }
  }

  /** Gives the id of a request that has both approvals. */
  async approved(gate, args, options = BOT) {
    const result = await gate.call('withdraw', args, options);
    if (result.status !== 'pending') throw new Error(`${result.reason}: ${result.cause?.message}`);
    for (const name of ['fin', 'sec']) await gate.approve(result.requestId, this.signer(name));
    return result.requestId;
  }
}

export const outcomeOf = ({ status, reason }) => `${status} ${reason}`;

export const codeOf = (promise) =>
  promise.then(
    () => 'accepted',
    (error) => error.code ?? error.message,
  );
