import { type Given, type Kind, ofKind } from '../files/evidence.js';
import { h, sentence } from './dom.js';
import { finding } from './finding.js';

/** Says what else the files need before there can be a verdict. */
export function missingFinding(files: Given[]): HTMLElement {
  const has = (...kinds: Kind[]): boolean => kinds.some((kind) => ofKind(files, kind).length > 0);
  const ask = (headline: string, advice: string): HTMLElement =>
    finding({ tone: 'neutral', subject: 'No verdict yet', headline }, h('p', {}, ...sentence(advice)));
  if (has('log', 'proof')) {
    return ask(
      'Add trust.json',
      'it lists the keys that may sign. It is in an export, and in a project’s `.forewrit` folder',
    );
  }
  if (has('trust', 'checkpoint')) {
    return ask('Add a log or a proof', 'a log is the `.jsonl` files in the folders `log` and `fallback`');
  }
  return ask(
    'This is not a log, a proof or an approval bundle',
    'choose the folder that `forewrit export` wrote, or a project’s `.forewrit` folder. Unpack an archive first',
  );
}
