import { fill, h, icon } from './dom.js';
import { finding } from './finding.js';

const FINGERPRINT_DIGITS = 64;

/** By title. What the person typed outlives a change of files, so that new files are held to the same root. */
const typedBefore = new Map<string, string>();

/**
 * A fingerprint with a field for the expected one, and a warning that takes the place of `dependents` if they differ.
 * It resolves once anything that was typed earlier has been compared.
 */
export async function underRoot(
  title: string,
  fingerprint: string,
  matches: (digits: string) => Promise<boolean>,
  dependents: HTMLElement[],
): Promise<HTMLElement[]> {
  const warning = finding(
    { tone: 'bad', subject: 'Root', headline: 'Not signed under the root that you expect' },
    h('p', {}, 'Anyone can make a new root and sign with it. Do not rely on these files.'),
  );
  const status = h('p', { class: 'root-status', role: 'status' });
  const field = h('input', {
    type: 'text',
    placeholder: 'Paste the fingerprint that you keep',
    'aria-label': 'Expected fingerprint',
    spellcheck: 'false',
    autocomplete: 'off',
    oninput: compare,
  });
  field.value = typedBefore.get(title) ?? '';

  async function compare(): Promise<void> {
    const typed = field.value;
    typedBefore.set(title, typed);
    const digits = typed.toLowerCase().replace(/^\s*sha256:|[\s:]/g, '');
    const matched = digits.length >= FINGERPRINT_DIGITS ? await matches(digits) : undefined;
    if (typed !== field.value) return;
    status.className = `root-status ${matched === undefined ? '' : matched ? 'good' : 'bad'}`;
    if (matched !== undefined) fill(status, icon(matched ? 'good' : 'bad'), matched ? 'It matches.' : 'It differs.');
    else if (digits) fill(status, `Not compared yet: that is ${digits.length} of ${FINGERPRINT_DIGITS} characters.`);
    else fill(status, 'Not compared yet. The verdict rests on this key.');
    warning.hidden = matched !== false;
    for (const dependent of dependents) dependent.hidden = matched === false;
  }

  await compare();
  const groups = (fingerprint.match(/.{8}/g) ?? []).map((group) => h('span', {}, group));
  const shown = [h('h2', { class: 'eyebrow' }, title), h('code', { class: 'fingerprint' }, ...groups)];
  return [warning, h('aside', { class: 'card root' }, ...shown, field, status)];
}
