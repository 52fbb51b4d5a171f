// The filters, chart, table and detail pane over a log's verified receipts.
import { counted } from '../../portable/counted.js';
import type { Trust } from '../../portable/trust.js';
import { csvPieces } from '../rows/csv.js';
import { type Filter, groupRows, NO_FILTER, select } from '../rows/filter.js';
import { type IndexedFile, Ledger, NO_ROW } from '../rows/ledger.js';
import { describeMilestones } from '../rows/milestones.js';
import { drawChart } from './chart.js';
import { detailOf } from './detail.js';
import { download, fill, h, icon, pause } from './dom.js';
import { type FilterBar, filterBar } from './filter-bar.js';
import { tableHeading, tableRow } from './table-rows.js';
import type { View } from './view.js';
import { VirtualList } from './virtual-list.js';

export class Explorer {
  readonly element: HTMLElement;
  readonly #filters: FilterBar;
  readonly #list: VirtualList;
  readonly #chart = h('figure', { class: 'chart' });
  readonly #detail = h('aside', { class: 'detail', 'aria-label': 'Receipt', tabindex: -1, hidden: true });
  readonly #tally = h('h2', { role: 'status' });
  readonly #nothing = h('p', { class: 'nothing' }, 'No receipt matches these filters.');
  readonly #csvButton = h('button', { onclick: () => this.#saveCsv() }, icon('download'), 'Export CSV');
  #filter: Filter = NO_FILTER;
  #rows: Uint32Array = new Uint32Array();
  #opened = NO_ROW;

  /** Undefined if no receipt verified. */
  static async over(trust: Trust, files: IndexedFile[]): Promise<Explorer | undefined> {
    const ledger = await Ledger.build(files, pause);
    if (ledger.count === 0) return undefined;
    const groups = groupRows(ledger);
    await pause();
    const explorer = new Explorer({ trust, ledger, groups, milestones: describeMilestones(ledger, trust.trustFile) });
    await pause();
    explorer.#change({});
    await pause();
    return explorer;
  }

  private constructor(private readonly view: View) {
    this.#filters = filterBar(view.ledger, (part) => this.#change(part));
    this.#list = new VirtualList({
      label: 'Receipts, newest first',
      heading: tableHeading(),
      renderRow: (index) => tableRow(view, this.#rows[index] as number),
      onSelect: (index) => this.#open(this.#rows[index] as number),
    });
    const toolbar = h('div', { class: 'toolbar' }, this.#tally, this.#filters.fields, this.#csvButton);
    const table = h('div', { class: 'table' }, this.#list.element, this.#nothing);
    this.element = h(
      'div',
      { class: 'explorer', onkeydown: ({ key }: KeyboardEvent) => key === 'Escape' && this.#close() },
      h('section', { class: 'card' }, this.#filters.groups, this.#chart),
      h('section', { class: 'card' }, toolbar, h('div', { class: 'split' }, table, this.#detail)),
    );
    let width = 0;
    new ResizeObserver(() => {
      if (width === this.#chart.clientWidth) return;
      width = this.#chart.clientWidth;
      requestAnimationFrame(() => this.#drawChart());
    }).observe(this.#chart);
  }

  #change(part: Partial<Filter>): void {
    this.#filter = { ...this.#filter, ...part };
    const { rows, counts } = select(this.view.ledger, this.view.groups, this.#filter);
    this.#rows = rows;
    this.#filters.show(this.#filter, counts);
    fill(this.#tally, counted(rows.length, 'row'));
    this.#nothing.hidden = rows.length > 0;
    this.#csvButton.disabled = rows.length === 0;
    this.#list.reset(rows.length, rows.indexOf(this.#opened));
    this.#drawChart();
  }

  #drawChart(): void {
    if (this.#chart.clientWidth === 0) return;
    const open = (row: number): Promise<void> => this.#open(row).then(() => this.#detail.focus());
    const { ledger, groups } = this.view;
    // Changes are not decisions, so they are drawn over all of the decisions around them.
    const around = this.#filter.group === 'changes' && select(ledger, groups, { ...this.#filter, group: 'main' });
    drawChart(this.#chart, this.view, around ? around.rows : this.#rows, {
      change: (part) => this.#change(part),
      open,
    });
  }

  async #open(row: number): Promise<void> {
    this.#opened = row;
    this.#list.highlight(this.#rows.indexOf(row));
    const content = await detailOf(this.view, row, { open: (other) => this.#open(other), close: () => this.#close() });
    if (this.#opened !== row) return;
    if (this.#detail.contains(document.activeElement)) this.#detail.focus({ preventScroll: true });
    fill(this.#detail, ...content);
    this.#detail.hidden = false;
  }

  #close(): void {
    if (this.#opened === NO_ROW) return;
    this.#opened = NO_ROW;
    this.#detail.hidden = true;
    this.#list.element.focus({ preventScroll: true });
  }

  async #saveCsv(): Promise<void> {
    this.#csvButton.disabled = true;
    // Each piece leaves the script's heap as soon as it is made.
    const pieces: Blob[] = [];
    for (const piece of csvPieces(this.view.ledger, this.#rows)) {
      pieces.push(new Blob([piece]));
      await pause();
    }
    download('receipts.csv', new Blob(pieces, { type: 'text/csv' }));
    this.#csvButton.disabled = this.#rows.length === 0;
  }
}
