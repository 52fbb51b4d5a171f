// Where this stage finds its keys and keeps its records.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Authority } from '../../portable/authority.js';
import { ForewritError } from '../../portable/errors.js';
import type { Service } from '../../portable/payloads.js';
import type { Deployment } from '../deployment.js';
import { deploymentPorts } from '../dispatch/deployment-ports.js';
import type { Party } from '../dispatch/envelope.js';
import { outboxFolder } from '../dispatch/folders.js';
import type { DispatcherOptions } from '../dispatch/ports.js';
import { remoteRoutes } from '../dispatch/remote.js';
import { type DocumentSigner, documentSignerFromFile } from '../dispatch/signing.js';
import { Stop } from '../dispatch/stop.js';
import type { Coordinator } from '../evidence/coordinator.js';
import { keyPath } from '../keys/keyring.js';
import { controlOf } from './control.js';
import { serviceId } from './names.js';
import type { ApprovalOptions } from './provider.js';
import { serviceKeyName } from './seats.js';

export interface StageOptions extends ApprovalOptions, Pick<Deployment, 'layout' | 'agent'> {
  /** In place of the folders. */
  stores?: Pick<DispatcherOptions, 'attempts' | 'outbox'> | undefined;
}

export class Fittings {
  readonly ports: Omit<DispatcherOptions, 'routes' | 'signer'>;
  readonly remote: ReturnType<typeof remoteRoutes>;
  readonly #loaded = new Map<string, DocumentSigner>();

  constructor(
    coordinator: Coordinator,
    private readonly options: StageOptions,
  ) {
    const { layout, stores, timeoutMs } = options;
    this.ports = {
      ...deploymentPorts(coordinator, layout, 'gate'),
      outbox: outboxFolder(join(layout.data, 'decisions')),
      ...stores,
      timeoutMs,
      async control() {
        await coordinator.inTurn(() => coordinator.refresh());
        return controlOf(coordinator.authority);
      },
    };
    this.remote = remoteRoutes({
      tlsFile(name) {
        const path = join(layout.keys, 'tls', name);
        if (existsSync(path)) return readFileSync(path);
        throw new Stop('INSUFFICIENT_DATA', 'provider_tls_material_missing', `put the provider's TLS file at ${path}`);
      },
    });
  }

  /** A given signer, then the SSH agent's, then the key's file. */
  party({ release }: Authority, service: Service): Party {
    const { signers = [], agent, layout } = this.options;
    const key = release.policy.body.payload.approvals?.keys[service];
    const name = serviceKeyName(service);
    if (!key) throw new ForewritError('KEY-MISSING', `the signed policy has no key ${name}. Run \`forewrit publish\``);
    const path = keyPath(layout.keys, { name, key });
    const signer =
      signers.find(({ publicKey }) => publicKey === key) ??
      agent?.find(key) ??
      this.#loaded.get(key) ??
      (existsSync(path) ? documentSignerFromFile(path) : undefined);
    if (signer?.publicKey !== key) {
      const advice = `Copy it to ${path}, pass its signer in approvals.signers, or run \`forewrit rotate ${name}\``;
      throw new ForewritError('KEY-MISSING', `this machine lacks the key ${name}. ${advice}`);
    }
    this.#loaded.set(key, signer);
    return { id: serviceId(service), signer };
  }
}
