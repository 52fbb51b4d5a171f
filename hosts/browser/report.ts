// Checks a set of files and draws what it finds. Each change of files gets a new report.
import { ForewritError } from '../portable/errors.js';
import type { KnownHead } from '../portable/formats.js';
import type { Platform, Trust } from '../portable/trust.js';
import { openTrust } from '../portable/verify-log.js';
import { type Evidence, type Given, ofKind } from './files/evidence.js';
import { readWhole, type Source } from './files/source.js';
import { bundleFindings } from './ui/bundle-finding.js';
import { counted, fill, h, mono } from './ui/dom.js';
import { Explorer } from './ui/explorer.js';
import { fileList } from './ui/file-list.js';
import { errorFinding, finding, progressBar } from './ui/finding.js';
import { logFinding } from './ui/log-finding.js';
import { proofFinding } from './ui/proof-finding.js';
import { rootPanel } from './ui/root-panel.js';
import { checkLog } from './verify/check-log.js';
import { knownHeadIn } from './verify/checkpoints.js';

export class Report {
  readonly element: HTMLElement;
  readonly #summary = h('div', { class: 'summary' });
  readonly #findings = h('div', { class: 'findings', 'aria-live': 'polite' });
  readonly #rows = h('div', { class: 'rows' });
  readonly #files: HTMLDetailsElement;
  readonly #stopping = new AbortController();

  constructor(
    private readonly platform: Platform,
    private readonly evidence: Evidence,
    onRemove: (file: Given) => void,
  ) {
    this.#files = fileList(evidence.files, onRemove);
    this.#summary.append(this.#findings);
    this.element = h('div', { class: 'report', 'aria-busy': 'true' }, this.#summary, this.#rows, this.#files);
  }

  stop(): void {
    this.#stopping.abort();
  }

  async run(): Promise<void> {
    try {
      await this.#check();
    } catch (error) {
      fill(this.#findings, errorFinding('No verdict', 'These files could not be checked', error));
      fill(this.#rows);
      this.#files.open = true;
    }
    this.element.removeAttribute('aria-busy');
  }

  async #check(): Promise<void> {
    const { files } = this.evidence;
    const [trusts, logs, proofs] = [ofKind(files, 'trust'), ofKind(files, 'log'), ofKind(files, 'proof')];
    const bundles = await bundleFindings(this.platform, ofKind(files, 'bundle'));
    this.element.prepend(...bundles);
    if (trusts.length === 0 || logs.length + proofs.length === 0) {
      if (bundles.length === 0 || logs.length + proofs.length > 0) this.#askForMore();
      return;
    }
    const trust = await this.#openTrust(trusts);
    await this.#showRoot(trust);
    for (const proof of proofs) this.#findings.append(await proofFinding(trust, proof));
    if (logs.length > 0) await this.#checkLog(trust, logs);
  }

  #askForMore(): void {
    const has = (kind: Given['kind']): boolean => ofKind(this.evidence.files, kind).length > 0;
    const ask = (headline: string, ...words: Parameters<typeof fill>[1][]): void =>
      fill(this.#findings, finding({ tone: 'neutral', subject: 'No verdict yet', headline }, h('p', {}, ...words)));
    this.#files.open = true;
    if (has('log') || has('proof')) {
      const where = 'It lists the keys that may sign. It is at the top of an export, and in a project’s ';
      ask('Add trust.json', where, mono('.forewrit'), ' folder.');
    } else if (has('trust') || has('checkpoint')) {
      ask('Add a log or a proof', 'A log is the ', mono('.jsonl'), ' files in the folders ', mono('log'), ' and ', mono('fallback'), '.');
    } else {
      ask('This is not a log, a proof or an approval bundle', 'Choose the folder that ', mono('forewrit export'), ' wrote, or a project’s ', mono('.forewrit'), ' folder. Unpack an archive first.');
    }
  }

  async #openTrust(files: Source[]): Promise<Trust> {
    const opened: Trust[] = [];
    for (const file of files) opened.push(await openTrust(this.platform, { trust: await readWhole(file) }));
    if (new Set(opened.map(({ summary }) => summary.authorization)).size === 1) return opened[0] as Trust;
    const paths = files.map(({ path }) => path).join(', ');
    throw new ForewritError('TRUST-AMBIGUOUS', `these trust files differ: ${paths}. Leave out all but one, below`);
  }

  async #showRoot({ summary, trustFile }: Trust): Promise<void> {
    const warning = finding(
      { tone: 'bad', subject: 'Root', headline: 'Not signed under the root that you expect' },
      h('p', {}, 'Anyone can make a new root and sign a log with it. Do not rely on these files.'),
    );
    const panel = await rootPanel({
      title: 'Root fingerprint',
      fingerprint: summary.fingerprints.at(-1) as string,
      matches: (root) => openTrust(this.platform, { trust: trustFile, root }).then(Boolean, () => false),
      onMismatch: (isMismatch) => {
        warning.hidden = !isMismatch;
        this.#findings.hidden = this.#rows.hidden = isMismatch;
      },
    });
    this.#summary.append(warning, panel);
  }

  async #checkLog(trust: Trust, logs: Source[]): Promise<void> {
    const { files, protectedHeads } = this.evidence;
    const checkpoints = ofKind(files, 'checkpoint');
    const known: KnownHead[] = [...protectedHeads];
    for (const checkpoint of checkpoints) known.push(await knownHeadIn(trust, checkpoint));
    const against = [
      ...(protectedHeads.length > 0 ? ['the head in this deployment’s protected state'] : []),
      ...(checkpoints.length === 1 ? ['the checkpoint that you gave'] : []),
      ...(checkpoints.length > 1 ? [`the ${checkpoints.length} checkpoints that you gave`] : []),
    ];

    let progress = progressBar(`Checking ${counted(logs.length, 'segment')}`);
    let card = finding({ tone: 'neutral', subject: 'No verdict yet', headline: 'Verifying' }, progress.element);
    this.#findings.append(card);
    const checking = { signal: this.#stopping.signal, onProgress: (fraction: number) => progress.set(fraction) };
    let isListed = false;
    for await (const checked of checkLog(trust, logs, known, checking)) {
      progress = progressBar('Checking every signature for the full verdict');
      const next = logFinding(checked, against, checked.quick && progress.element);
      card.replaceWith(next);
      card = next;
      const { intact } = checked.verdict;
      // A full pass that agrees with the quick one has the same rows, and the person may be reading them.
      if (isListed && intact) continue;
      fill(this.#rows);
      const explorer = await Explorer.over(trust, checked.files);
      const caveat =
        'Below are only the receipts that a valid seal covers. They are not the whole record, so totals and outcomes may be missing.';
      fill(this.#rows, explorer && !intact && h('p', { class: 'notice bad' }, caveat), explorer?.element);
      isListed = intact;
    }
  }
}
