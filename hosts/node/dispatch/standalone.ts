// A dispatcher on the specification's folders, for bundles that any tool has issued.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromUtf8 } from '../../portable/bytes.js';
import { type DeploymentOptions, openDeployment } from '../deployment.js';
import { Coordinator } from '../evidence/coordinator.js';
import { findLayout } from '../layout.js';
import type { NonceStore } from '../ports.js';
import { type ValkeyOptions, valkeyNonces } from '../valkey/index.js';
import { deploymentPorts, readHistory } from './deployment-ports.js';
import { type Dispatched, dispatch } from './dispatcher.js';
import { outboxFolder, readControlFolder, readInbox, readRegularFile, readTlsFile } from './folders.js';
import type { DispatcherOptions, ExecutionContext } from './ports.js';
import { type Reconciliation, reconcile } from './reconcile.js';
import { remoteRoutes } from './remote.js';
import { readSettings, type Settings } from './settings.js';
import { documentSignerFromFile } from './signing.js';
import { Stop } from './stop.js';

export interface Dispatcher {
  /** Its store, for an issuer that runs beside it. */
  nonces: NonceStore;
  /** `context` takes the place of the context folder. */
  dispatch(requestId: string, context?: ExecutionContext): Promise<Dispatched>;
  reconcile(close?: string[]): Promise<Reconciliation>;
  close(): Promise<void>;
}

export interface StandaloneOptions extends DeploymentOptions {
  /** Replaces or wraps the ports that the settings give. */
  ports?: ((usual: DispatcherOptions) => DispatcherOptions) | undefined;
}

/** Reads `.forewrit/dispatch.yaml`, and records in that deployment's log. */
export async function openDispatcher(options: StandaloneOptions = {}): Promise<Dispatcher> {
  const layout = findLayout(options.dir ?? '.');
  const settings = readSettings(layout);
  const signer = documentSignerFromFile(settings.signingKey);
  const valkey = settings.valkey && valkeyNonces(valkeyOptions(settings.valkey));
  const routes = remoteRoutes({
    tlsFile: (name) => readTlsFile(settings.control, name),
    maxReplyBytes: settings.maxReplyBytes,
  });
  const deployment = await openDeployment(options, layout);
  async function close(): Promise<void> {
    routes.close();
    valkey?.close();
    await deployment.providers.close();
  }
  try {
    const coordinator = await Coordinator.open(deployment, true);
    await coordinator.followLogs();
    const usual: DispatcherOptions = {
      ...deploymentPorts(coordinator, layout),
      ...(valkey && { nonces: valkey }),
      control: () => readControlFolder(settings.control),
      outbox: outboxFolder(settings.outbox),
      routes,
      signer,
      timeoutMs: settings.timeout,
    };
    const ports = options.ports?.(usual) ?? usual;
    return {
      nonces: ports.nonces,
      dispatch: (requestId, context = () => readContext(settings.context, requestId)) =>
        dispatch(ports, { requestId, files: () => readInbox(settings.inbox, requestId), context }),
      reconcile: async (closing) => reconcile(ports, await readHistory(coordinator), closing),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Whatever runs the task keeps REQUEST_ID.json up to date, in a folder that the requester cannot write. */
function readContext(folder: string | undefined, requestId: string): object | undefined {
  const path = folder && join(folder, `${requestId}.json`);
  const file = path && readRegularFile(path);
  if (!file) return undefined;
  try {
    return JSON.parse(fromUtf8(file as Uint8Array));
  } catch {
    throw new Stop('FAIL', 'execution_context_unreadable', `${path} is not a plain file of JSON`);
  }
}

function valkeyOptions(settings: NonNullable<Settings['valkey']>): ValkeyOptions {
  const read = (path: string | undefined): string | undefined => path && fromUtf8(readFileSync(path));
  const login = { username: settings.username, password: read(settings.passwordFile)?.replace(/\r?\n$/, '') };
  if ('socket' in settings) return { socket: settings.socket, ...login };
  const { host, port, ca, cert, key } = settings;
  return { host, port, tls: { ca: read(ca), cert: read(cert), key: read(key) }, ...login };
}
