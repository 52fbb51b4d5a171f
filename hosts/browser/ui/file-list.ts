import { counted } from '../../portable/counted.js';
import type { Given, Kind } from '../files/evidence.js';
import { h, icon, mono } from './dom.js';

const MAX_LISTED = 200;

const LABELS: Record<Kind, string> = {
  trust: 'Trust',
  checkpoint: 'Checkpoint',
  proof: 'Proof',
  log: 'Log segment',
  bundle: 'Bundle',
  unused: 'Not used',
};

function sizeOf(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

export function fileList(files: Given[], onRemove: (file: Given) => void): HTMLDetailsElement {
  const kinds = Object.keys(LABELS);
  const listed = files.toSorted((left, right) => kinds.indexOf(left.kind) - kinds.indexOf(right.kind));
  const unused = files.filter(({ kind }) => kind === 'unused').length;
  const item = (file: Given): HTMLElement =>
    h(
      'li',
      {},
      h('span', { class: 'muted' }, LABELS[file.kind]),
      mono(file.path),
      h('span', { class: 'muted' }, sizeOf(file.size)),
      h(
        'button',
        { class: 'plain', 'aria-label': `Leave out ${file.path}`, title: 'Leave out', onclick: () => onRemove(file) },
        icon('close'),
      ),
    );
  return h(
    'details',
    { class: 'card files' },
    h('summary', {}, counted(files.length, 'file'), unused > 0 && `, ${unused.toLocaleString('en')} not used`),
    h('ul', {}, ...listed.slice(0, MAX_LISTED).map(item)),
    files.length > MAX_LISTED && h('p', { class: 'muted' }, `and ${counted(files.length - MAX_LISTED, 'other')}`),
  );
}
