import { type Child, h, icon, sentence } from './dom.js';

/** Drawing takes time from the workers. */
const REDRAW_MS = 250;

export type Tone = 'good' | 'caution' | 'bad' | 'neutral';

export interface Finding {
  tone: Tone;
  /** What was checked. */
  subject: string;
  headline: string;
}

/** A verdict, or the reason that there is none. The tone is in its icon and words as well as in its colour. */
export function finding({ tone, subject, headline }: Finding, ...body: Child[]): HTMLElement {
  return h(
    'section',
    { class: `card finding ${tone}` },
    h('div', { class: 'emblem' }, icon(tone)),
    h('div', { class: 'finding-body' }, h('p', { class: 'eyebrow' }, subject), h('h2', {}, headline), ...body),
  );
}

export const errorFinding = (subject: string, headline: string, error: unknown): HTMLElement =>
  finding({ tone: 'bad', subject, headline }, h('p', {}, ...sentence((error as Error).message)));

export function progressBar(label: string): { element: HTMLElement; set(fraction: number): void } {
  const bar = h('progress', { max: 1, value: 0, 'aria-label': label });
  const percent = h('span', { 'aria-hidden': 'true' }, '0%');
  let drawnAt = -REDRAW_MS;
  return {
    element: h('div', { class: 'progress' }, h('span', {}, label), percent, bar),
    set(fraction) {
      if (performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      bar.value = fraction;
      percent.textContent = `${Math.floor(fraction * 100)}%`;
    },
  };
}
