// Decisions over time as stacked bars, with changes marked above them.
import { counted } from '../../portable/counted.js';
import { type Bucket, bucketRows, roundStep, SERIES } from '../rows/buckets.js';
import { type Filter, NO_FILTER } from '../rows/filter.js';
import type { Milestone } from '../rows/milestones.js';
import { toSeconds } from '../rows/time.js';
import { fill, h, icon } from './dom.js';
import { GROUP_LABELS } from './filter-bar.js';
import type { View } from './view.js';

const PIXELS_TO_A_BAR = 12;
const PIXELS_TO_A_LABEL = 125;
const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000, second: 1000 };

export interface ChartActions {
  change(part: Partial<Filter>): void;
  open(row: number): void;
}

const total = ({ counts }: Bucket): number => counts.reduce((sum, count) => sum + count);

export function drawChart(figure: HTMLElement, view: View, rows: Uint32Array, actions: ChartActions): void {
  const width = figure.clientWidth;
  const { step, buckets } = bucketRows(view.ledger, view.groups, rows, Math.max(12, width / PIXELS_TO_A_BAR));
  const top = roundUp(Math.max(...buckets.map(total)));
  const [unit, length] = Object.entries(UNITS).find(([, size]) => step % size === 0) as [string, number];
  const hint = `Each bar is ${counted(step / length, unit)}. Select one to zoom in.`;
  const readout = h('span', { class: 'muted' }, buckets.length > 0 && hint);
  const barsToALabel = (buckets.length * PIXELS_TO_A_LABEL) / width;
  const labelStep = roundStep(barsToALabel * step, step);

  const slots = buckets.map((bucket, index) => {
    const range = { from: bucket.start, to: bucket.start + step };
    const parts = SERIES.map((name, series) => {
      const part = h('i', { class: name, hidden: bucket.counts[series] === 0 });
      part.style.height = `${((bucket.counts[series] as number) / top) * 100}%`;
      return part;
    });
    const isLabelled = bucket.start % labelStep === 0 && buckets.length - index >= barsToALabel * 0.8;
    const bar = h('div', { class: 'bar', onclick: () => actions.change(range) }, ...parts);
    bar.addEventListener('pointerenter', () => fill(readout, describe(bucket)));
    bar.addEventListener('pointerleave', () => fill(readout, hint));
    return h(
      'div',
      { class: 'slot' },
      bucket.milestones.length > 0 && marker(view, bucket.milestones, range, actions),
      bar,
      isLabelled && h('span', { class: 'tick', 'aria-hidden': 'true' }, tickLabel(bucket.start, unit)),
    );
  });
  const scale = [top, top / 2, 0].map((value) => h('span', {}, value.toLocaleString('en', { notation: 'compact' })));
  fill(
    figure,
    h('figcaption', {}, h('h2', {}, 'Decisions over time'), readout),
    h(
      'div',
      { class: 'plot' },
      h('div', { class: 'scale', 'aria-hidden': 'true' }, ...scale),
      h('div', { class: 'slots' }, ...slots),
    ),
  );
}

function marker({ milestones }: View, rows: number[], range: Partial<Filter>, actions: ChartActions): HTMLElement {
  const marked = rows.map((row) => milestones.get(row) as Milestone);
  const kind = ['recovery', 'keys'].find((rare) => marked.some((one) => one.kind === rare)) ?? 'policy';
  const label = [...new Set(marked.map(({ title }) => title))].join(', ');
  const onclick = (): void =>
    rows.length === 1 ? actions.open(rows[0] as number) : actions.change({ ...NO_FILTER, ...range, group: 'changes' });
  return h('button', { class: `marker ${kind}`, title: label, 'aria-label': label, onclick }, icon(kind));
}

function describe({ start, counts }: Bucket): string {
  const parts = SERIES.flatMap((name, series) =>
    counts[series] ? [`${counts[series].toLocaleString('en')} ${GROUP_LABELS[name].toLowerCase()}`] : [],
  );
  return `${toSeconds(start)}: ${parts.join(', ') || 'no decisions'}`;
}

function tickLabel(time: number, unit: string): string {
  const text = toSeconds(time);
  if (unit === 'day') return text.slice(0, 10);
  return unit === 'second' ? text.slice(11) : text.slice(0, 16);
}

/** To a round number whose half is whole. */
function roundUp(count: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, count)));
  const candidates = [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((factor) => Math.round(factor * power));
  return candidates.find((value) => value >= count && value % 2 === 0) as number;
}
