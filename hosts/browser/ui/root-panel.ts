import { fill, h, icon } from './dom.js';

const FINGERPRINT_DIGITS = 64;

export interface RootCheck {
  title: string;
  fingerprint: string;
  matches(expected: string): Promise<boolean>;
  onMismatch(isMismatch: boolean): void;
}

/** What the person typed outlives a change of files, so that a new trust file is held to the same root. */
let expected = '';

/** Resolves once anything that was typed earlier has been compared. */
export async function rootPanel({ title, fingerprint, matches, onMismatch }: RootCheck): Promise<HTMLElement> {
  const status = h('p', { class: 'root-status', role: 'status' });
  const field = h('input', {
    type: 'text',
    placeholder: 'Paste the fingerprint that you keep',
    'aria-label': 'Expected fingerprint',
    spellcheck: 'false',
    autocomplete: 'off',
    oninput: compare,
  });
  field.value = expected;

  async function compare(): Promise<void> {
    const typed = field.value.trim();
    expected = typed;
    const length = typed.replace(/^sha256:|[\s:]/gi, '').length;
    const matched = length >= FINGERPRINT_DIGITS ? await matches(typed) : undefined;
    if (typed !== expected) return;
    status.className = `root-status ${matched === undefined ? '' : matched ? 'good' : 'bad'}`;
    if (matched !== undefined) fill(status, icon(matched ? 'good' : 'bad'), matched ? 'It matches.' : 'It differs.');
    else if (length > 0) fill(status, `Not compared yet: that is ${length} of ${FINGERPRINT_DIGITS} characters.`);
    else fill(status, 'Not compared yet. The verdict is only as good as this key.');
    onMismatch(matched === false);
  }

  await compare();
  const groups = (fingerprint.match(/.{8}/g) ?? []).map((group) => h('span', {}, group));
  const heading = h('h2', { class: 'eyebrow' }, title);
  return h('aside', { class: 'card root' }, heading, h('code', { class: 'fingerprint' }, ...groups), field, status);
}
