// The page's controls, and the files that it holds.
import { type Evidence, type Given, NO_EVIDENCE, ofKind, recognize, withFiles } from './files/evidence.js';
import { chosenSources, droppedSources } from './files/intake.js';
import { isServed, servedEvidence } from './files/served.js';
import type { Source } from './files/source.js';
import { Report } from './report.js';
import { byId, fill } from './ui/dom.js';
import { errorFinding } from './ui/finding.js';
import { coreWasm } from './verify/embedded.js';
import { platformOf } from './verify/platform.js';

const platform = platformOf(coreWasm());
const page = document.documentElement;

let evidence = NO_EVIDENCE;
let report: Report | undefined;
let lastChange = Promise.resolve();

function show(content: HTMLElement | undefined): void {
  fill(byId('content'), content);
  page.toggleAttribute('data-empty', !content);
}

/** Changes take effect in the order in which they were made. */
function change(next: () => Evidence | Promise<Evidence>): void {
  lastChange = lastChange.then(async () => {
    report?.stop();
    try {
      evidence = await next();
      report = evidence.files.length > 0 ? new Report(await platform, evidence, leaveOut) : undefined;
      show(report?.element);
      void report?.run();
    } catch (error) {
      show(errorFinding('No verdict', 'The files could not be opened', error));
    }
  });
}

function add(sources: () => Source[] | Promise<Source[]>): void {
  change(async () => {
    const found = await sources();
    if (found.length === 0) throw new Error('there is no file in that folder');
    return withFiles(evidence, await recognize(found));
  });
}

/** Checkpoints that were added to the served log still apply to it. */
async function servedAgain(): Promise<Evidence> {
  const checkpoints = evidence.protectedHeads.length > 0 ? ofKind(evidence.files, 'checkpoint') : [];
  return withFiles(await servedEvidence(), checkpoints);
}

function leaveOut(unwanted: Given): void {
  change(() => ({ ...evidence, files: evidence.files.filter((file) => file !== unwanted) }));
}

for (const input of document.querySelectorAll<HTMLInputElement>('input[type=file]')) {
  input.addEventListener('change', () => {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (files.length > 0) add(() => chosenSources(files));
  });
  for (const button of document.querySelectorAll(`[data-opens=${input.id}]`)) {
    button.addEventListener('click', () => input.click());
  }
}

const carriesFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;

addEventListener('dragover', (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  page.toggleAttribute('data-dragging', true);
});
addEventListener('dragleave', (event) => {
  if (!event.relatedTarget) page.removeAttribute('data-dragging');
});
addEventListener('drop', (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  page.removeAttribute('data-dragging');
  const dropped = droppedSources(event.dataTransfer as DataTransfer);
  add(() => dropped);
});

byId('start-over').addEventListener('click', () => change(() => NO_EVIDENCE));
byId('reload').addEventListener('click', () => change(servedAgain));
byId('theme').addEventListener('click', () => {
  const isDark = (page.dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches && 'dark')) === 'dark';
  page.dataset.theme = isDark ? 'light' : 'dark';
});

if (isServed()) change(servedEvidence);
