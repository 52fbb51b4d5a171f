// Checks a set of files and draws what it finds. Each change of files gets a new report.

import { openCheckpoint } from '../portable/checkpoint.js';
import { counted } from '../portable/counted.js';
import { ForewritError } from '../portable/errors.js';
import type { KnownHead } from '../portable/formats.js';
import type { Platform, Trust } from '../portable/trust.js';
import { openTrust } from '../portable/verify-log.js';
import { type Evidence, type Given, ofKind } from './files/evidence.js';
import { readWhole, type Source } from './files/source.js';
import { bundleSections } from './ui/bundle-finding.js';
import { fill, h } from './ui/dom.js';
import { Explorer } from './ui/explorer.js';
import { fileList } from './ui/file-list.js';
import { errorFinding, finding, progressBar } from './ui/finding.js';
import { logFinding } from './ui/log-finding.js';
import { missingFinding } from './ui/missing-finding.js';
import { proofFinding } from './ui/proof-finding.js';
import { underRoot } from './ui/root-panel.js';
import { checkLog } from './verify/check-log.js';

/** Names the file in a refusal, since there may be several of its kind. */
async function opening<Opened>(file: Source, open: (bytes: Uint8Array) => Promise<Opened>): Promise<Opened> {
  return open(await readWhole(file)).catch((cause: ForewritError) => {
    throw new ForewritError(cause.code, `\`${file.path}\`: ${cause.message}`, { cause });
  });
}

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
    const bundles = await bundleSections(this.platform, ofKind(files, 'bundle'));
    this.element.prepend(...bundles);
    if (trusts.length === 0 || logs.length + proofs.length === 0) {
      if (bundles.length > 0 && logs.length + proofs.length === 0) return;
      fill(this.#findings, missingFinding(files));
      this.#files.open = true;
      return;
    }
    const trust = await this.#openTrust(trusts);
    await this.#showRoot(trust);
    for (const proof of proofs) this.#findings.append(await proofFinding(trust, proof));
    if (logs.length > 0) await this.#checkLog(trust, logs);
  }

  async #openTrust(files: Source[]): Promise<Trust> {
    const opened: Trust[] = [];
    for (const file of files) opened.push(await opening(file, (trust) => openTrust(this.platform, { trust })));
    if (new Set(opened.map(({ summary }) => summary.authorization)).size === 1) return opened[0] as Trust;
    const paths = files.map(({ path }) => path).join(', ');
    throw new ForewritError('TRUST-AMBIGUOUS', `these trust files differ: ${paths}. Leave out all but one, below`);
  }

  async #showRoot({ summary, trustFile }: Trust): Promise<void> {
    const matches = (root: string) => openTrust(this.platform, { trust: trustFile, root }).then(Boolean, () => false);
    const fingerprint = summary.fingerprints.at(-1) as string;
    this.#summary.append(...(await underRoot('Root fingerprint', fingerprint, matches, [this.#findings, this.#rows])));
  }

  async #checkLog(trust: Trust, logs: Source[]): Promise<void> {
    const { files, protectedHeads, absent } = this.evidence;
    const checkpoints = ofKind(files, 'checkpoint');
    const known: KnownHead[] = [...protectedHeads];
    for (const checkpoint of checkpoints)
      known.push(await opening(checkpoint, (bytes) => openCheckpoint(trust, bytes)));
    const reach = { isProtected: protectedHeads.length > 0, checkpoints: checkpoints.length, absent };

    let progress = progressBar(`Checking ${counted(logs.length, 'segment')}`);
    let card = finding({ tone: 'neutral', subject: 'No verdict yet', headline: 'Verifying' }, progress.element);
    this.#findings.append(card);
    const checking = { signal: this.#stopping.signal, onProgress: (fraction: number) => progress.set(fraction) };
    let isListed = false;
    for await (const checked of checkLog(trust, logs, known, checking)) {
      progress = progressBar('Checking every signature for the full verdict');
      const next = logFinding(checked, reach, checked.quick && progress.element);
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
