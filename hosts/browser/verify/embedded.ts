// What scripts/steps/6-viewer.js puts into the page.
declare const CORE_WASM_BASE64: string;
declare const WORKER_SOURCE: string;

export const coreWasm = (): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(CORE_WASM_BASE64), (character) => character.charCodeAt(0));

let workerUrl: string | undefined;

export function startWorker(): Worker {
  workerUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }));
  return new Worker(workerUrl);
}
