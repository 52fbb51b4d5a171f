// forewrit/dispatch: high-impact actions. docs/dispatch.md is the manual.
export type { Files, GateOutcome } from '../../portable/dispatch/judge.js';
export { gateProvider } from '../embedded/remote-names.js';
export type { Account } from './accounts.js';
export { digestOf } from './canonical.js';
export { type ControlSpec, type IdentitySpec, type ProfileSpec, type ProviderSpec, signControl } from './control.js';
export { type Dispatched, dispatch } from './dispatcher.js';
export type { Party } from './envelope.js';
export { outboxFolder, readControlFolder, readInbox, writeFolders } from './folders.js';
export type { ActionPlan, ExecutionDecision, LiveContext, SignedContext, StateBinding } from './formats.js';
export { type Issued, issueDecision, replayDecision } from './issuer.js';
export type {
  AttemptStore,
  DispatcherOptions,
  DispatchLog,
  DispatchRequest,
  ExecutionContext,
  Outbox,
} from './ports.js';
export { type Effect, localRoute, type ResourceState } from './provider.js';
export type { Reconciliation } from './reconcile.js';
export { remoteRoutes } from './remote.js';
export { RequestBundle } from './request-bundle.js';
export type { Route, Routes } from './route.js';
export { executorServer, observerServer } from './servers.js';
export { type DocumentSigner, documentSigner, documentSignerFromFile, publicKeyHex } from './signing.js';
export { type Dispatcher, openDispatcher } from './standalone.js';
