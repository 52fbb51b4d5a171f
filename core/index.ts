// Every export of the module. docs/abi.md describes them.
export { abi_version, input } from './abi';
export * from './exports/authority';
export * from './exports/commit';
export { bind_request, check, envelope, explain } from './exports/decide';
export * from './exports/dispatch';
export * from './exports/json';
export * from './exports/proof';
export * from './exports/replay';
export * from './exports/tree';
export * from './exports/verify';
