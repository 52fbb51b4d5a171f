// Everything around the dispatcher: the ledger behind its observer and executor, the control folder, and the
// services and people who sign a request. One process plays them all here; in earnest each keeps its own key.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  digestOf,
  documentSigner,
  executorServer,
  issueDecision,
  observerServer,
  RequestBundle,
  readControlFolder,
  replayDecision,
  signControl,
  writeFolders,
} from 'forewrit/dispatch';
import { Ledger } from './ledger.js';

const POLICY_VERSION = '1';
const DAY_MS = 86_400_000;
const ISSUERS = {
  'identity-service': 'identity_context',
  validator: 'validator_decision',
  planner: 'control_evidence',
  'finance-approver': 'approval',
  'security-approver': 'approval',
  observer: 'state_observation',
  executor: 'execution_receipt',
};

const SETTINGS = `version: 1
control: control
inbox: inbox
outbox: outbox
context: context
signingKey: execution.key
`;

const newKey = () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;

export class Bank {
  /** `dir` holds a deployment. `nonces` is the issuer's store. */
  constructor(dir, certificates, nonces) {
    Object.assign(this, { dir, certificates, nonces });
    this.folders = { control: join(dir, 'control'), inbox: join(dir, 'inbox') };
    this.ledger = new Ledger(join(dir, 'ledger'));
    this.executionKey = newKey();
    const names = [...Object.keys(ISSUERS), 'root', 'gate', 'replay'];
    this.parties = Object.fromEntries(names.map((id) => [id, { id, signer: documentSigner(newKey()) }]));
  }

  /** `provider` can stand between the servers and the ledger. */
  async start(provider = this.ledger) {
    const { parties, dir } = this;
    const { server: tls, client } = this.certificates;
    const { observe, execute, onError } = provider;
    this.servers = [
      observerServer({ tls, party: parties.observer, observe, onError }),
      executorServer({ tls, party: parties.executor, execute, onError, policyVersion: () => POLICY_VERSION }),
    ];
    await Promise.all(this.servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    const [observerUrl, executorUrl] = this.servers.map((server) => `https://127.0.0.1:${server.address().port}/`);
    const files = { caFile: 'ca.pem', certFile: 'client.pem', keyFile: 'client.key' };
    this.control = this.#controlSpec({ observerUrl, executorUrl, ...files });
    await this.publish(this.control);

    for (const folder of ['control/tls', 'context']) mkdirSync(join(dir, folder), { recursive: true });
    const write = (name, content) => writeFileSync(join(dir, name), content, { mode: 0o600 });
    write('control/tls/ca.pem', client.ca);
    write('control/tls/client.pem', client.cert);
    write('control/tls/client.key', client.key);
    write('execution.key', this.executionKey.export({ format: 'pem', type: 'pkcs8' }));
    write('.forewrit/dispatch.yaml', SETTINGS);
    return this;
  }

  async publish(control) {
    await writeFolders(this.folders, await signControl(this.parties.root.signer, control));
  }

  /** Gathers the evidence and both approvals. `live` is the run as the orchestrator knows it. */
  async approve(requestId, account, cents, live = runOf(account), notBefore = undefined) {
    const { parties } = this;
    const { before, after, summary } = this.ledger.plan(account, cents);
    const { subject_id, workload_id, session_id, task_id, tool, target } = live;
    const plan = {
      action_id: requestId,
      action_profile: 'withdrawal',
      subject_id,
      workload_id,
      session_id,
      task_id,
      tool,
      target,
      parameters: { cents },
      state_binding: {
        provider_profile: 'ledger',
        resource_id: account,
        expected_pre_version: before.version,
        expected_pre_state_sha256: before.stateSha256,
        expected_post_version: after.version,
        expected_post_state_sha256: after.stateSha256,
        maximum_observation_age_seconds: 60,
      },
    };
    const bundle = RequestBundle.begin(plan, { requestId, policyVersion: POLICY_VERSION });
    await bundle.addIdentity(parties['identity-service'], live.delegation_chain);
    await bundle.addValidation(parties.validator);
    await bundle.addContext(parties.planner, live, notBefore);
    await bundle.addPreview(parties.planner, { summary, reversibility: 'compensable' });
    await bundle.addApproval(parties['finance-approver'], { role: 'finance', summary });
    await bundle.addApproval(parties['security-approver'], { role: 'security', summary });
    this.setContext(requestId, live);
    return bundle;
  }

  /** Adds the gate decision and its replay. */
  async decide(bundle) {
    const control = () => readControlFolder(this.folders.control);
    const decision = await issueDecision({ control, signer: this.parties.gate.signer, nonces: this.nonces }, bundle);
    if (decision.outcome !== 'PASS') throw new Error(`the issuer refused: ${decision.reasonCode}`);
    Object.assign(bundle.files, decision.files);
    Object.assign(bundle.files, (await replayDecision({ control, signer: this.parties.replay.signer }, bundle)).files);
    return bundle;
  }

  /** Leaves a whole bundle in the inbox. */
  async request(...terms) {
    const bundle = await this.decide(await this.approve(...terms));
    await writeFolders(this.folders, bundle.files);
    return bundle;
  }

  setContext(requestId, live) {
    writeFileSync(join(this.dir, 'context', `${requestId}.json`), JSON.stringify(live));
  }

  stop() {
    for (const server of this.servers) server.close().closeAllConnections();
  }

  #controlSpec(remote) {
    const keyOf = (id) => this.parties[id].signer.publicKey;
    const identities = { customer: {}, 'billing-agent': {}, 'routing-agent': {} };
    for (const [id, type] of Object.entries(ISSUERS)) {
      identities[id] = { publicKey: keyOf(id), issues: [type], roles: type === 'approval' ? [id.split('-')[0]] : [] };
    }
    return {
      version: POLICY_VERSION,
      issued: new Date(),
      expires: new Date(Date.now() + DAY_MS),
      profiles: { withdrawal: { roles: ['finance', 'security'] } },
      identities,
      providers: { ledger: { observer: 'observer', executor: 'executor', remote } },
      keys: { gate: keyOf('gate'), replay: keyOf('replay'), execution: documentSigner(this.executionKey).publicKey },
    };
  }
}

export const runOf = (account) => ({
  subject_id: 'customer',
  workload_id: 'billing-agent',
  delegation_chain: ['routing-agent'],
  session_id: 'session-1',
  task_id: 'task-1',
  tool: 'ledger.withdraw',
  target: account,
  tenant_id: 'tenant-1',
  token_revision: '1',
  delegation_revision: '1',
  policy_revision: POLICY_VERSION,
  plan_sha256: digestOf(['check the invoice', 'withdraw']),
  plan_step: '2',
  task_attempt: 1,
  worker_generation: 1,
  effective_scope: ['ledger.withdraw'],
  provider_route: 'ledger',
});
