import { type ParsedNode, parseDocument, type YAMLError } from 'yaml';
import type { Problems } from './problems.js';
import { NO_WILDCARDS, shortened } from './wording.js';

function explain(error: YAMLError, text: string): [message: string, fix: string] {
  const [offset] = error.pos;
  if (error.code === 'TAB_AS_INDENT') return ['this line is indented with a tab.', 'Indent with spaces.'];
  if (error.code === 'MULTIPLE_DOCS') {
    return ['a second YAML document starts here.', 'Remove the --- line and join the two into one policy.'];
  }
  if (error.code === 'RESOURCE_EXHAUSTION') return ['this is nested too deeply.', 'Check the brackets.'];
  if (error.code === 'TAG_RESOLVE_FAILED') {
    return ['YAML reads a leading ! as a tag.', 'Remove it, or put the value in quotes.'];
  }
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  if (line.startsWith('```')) return ['this line is a Markdown fence.', 'Remove it, and the closing one.'];
  if (/(^ *|[:-])\u00a0/.test(line)) return ['this line has a no-break space.', 'Put a plain space there.'];
  if (text[offset] === '*') return ['a bare * is not a name.', NO_WILDCARDS];
  if (text.startsWith('[]', offset) && /\S/.test(text[offset - 1] ?? '')) {
    return ['inside { } or [ ], YAML reads [] as a list.', 'Put the name in quotes, as in "args.items[].price".'];
  }
  const fix =
    error.code === 'BAD_SCALAR_START'
      ? 'Put the value in quotes.'
      : 'Check the indentation, colons, brackets and quotes here and on the line above.';
  return [`this is not valid YAML: ${shortened(error.message)}.`, fix];
}

/** The syntax tree of the file's only document. */
export function parseYaml(text: string, problems: Problems): ParsedNode | null {
  // The core schema leaves dates and `no` as text. The library's own check for repeated keys is quadratic.
  const options = { schema: 'core', resolveKnownTags: false, uniqueKeys: false, prettyErrors: false } as const;
  const { contents, errors, warnings } = parseDocument(text, options);
  const faults = [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  const tabs = faults.filter(({ code }) => code === 'TAB_AS_INDENT');
  // Errors after the first are mostly its echoes.
  for (const error of tabs.length > 0 ? tabs : faults.slice(0, 1)) problems.add(error.pos[0], ...explain(error, text));
  problems.throwIfAny();
  return contents;
}
