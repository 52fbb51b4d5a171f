// Every export of the module. docs/abi.md describes them.
export { abi_version, input } from './abi';
export * from './exports/json';
export * from './exports/tree';
