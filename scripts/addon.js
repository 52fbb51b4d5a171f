import { copyFileSync, mkdirSync, rmSync } from 'node:fs';

/** One file for each platform, so that a package made on one never hands its addon to another. */
export const ADDON = `dist/addon/${process.platform}-${process.arch}.node`;

export function buildAddon(run) {
  run('node-gyp', 'rebuild', '--directory=native', '--jobs=max');
  mkdirSync('dist/addon', { recursive: true });
  rmSync(ADDON, { force: true });
  copyFileSync('native/build/Release/forewrit.node', ADDON);
}
