// Runs when the package is installed. It builds the addon where the one that was packed does not load.
// It never fails the install: verifying needs no addon, and a gate that lacks one says what to do.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ADDON, buildAddon } from './addon.js';

function loads() {
  try {
    process.dlopen({ exports: {} }, resolve(ADDON));
    return true;
  } catch {
    return false;
  }
}

// A clone has no dist/ yet, and its build makes the addon.
if (existsSync('dist') && !loads()) {
  try {
    buildAddon((command, ...args) => execFileSync(command, args, { stdio: 'inherit' }));
  } catch {
    console.warn(
      'forewrit: the addon was not built. To run a gate, install a C++ compiler, make and Python, then `npm rebuild forewrit`.',
    );
  }
}
