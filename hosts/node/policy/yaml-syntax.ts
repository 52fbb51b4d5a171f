import { Composer, type CST, type Document, Lexer, type ParsedNode, Parser, type YAMLError } from 'yaml';
import type { Problems } from './problems.js';
import { NO_WILDCARDS, shortened } from './wording.js';

/** Well past the depth at which yaml-tree.ts refuses a file. */
const MAX_OPEN_NODES = 256;

function explain(error: YAMLError, text: string): [message: string, fix: string] {
  const [offset] = error.pos;
  if (error.code === 'TAB_AS_INDENT') return ['this line is indented with a tab.', 'Indent with spaces.'];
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

/** Ends at the first token that fits nowhere: the library would go on, and make an error of each one after it. */
function* tokensOf(text: string, problems: Problems): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (parser.stack.length > MAX_OPEN_NODES) {
      problems.stop(parser.offset, 'this is nested too deeply.', 'Check the brackets.');
    }
  }
  yield* parser.end();
}

/** The first document, and the second if there is one. */
function compose(text: string, problems: Problems): [Document.Parsed, Document.Parsed | undefined] {
  // The core schema leaves dates and `no` as text. The library's own check for repeated keys is quadratic.
  const composer = new Composer({ schema: 'core', resolveKnownTags: false, uniqueKeys: false });
  // Junk can hold a mistake in every byte, and most of the cost of each is a stack trace that nobody reads.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const [first, second] = composer.compose(tokensOf(text, problems), true, text.length);
    return [first as Document.Parsed, second];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** The syntax tree of the file's only document. */
export function parseYaml(text: string, problems: Problems): ParsedNode | null {
  const [{ contents, errors, warnings }, second] = compose(text, problems);
  if (second && errors.length === 0) {
    const fix = 'Remove the --- line and join the two into one policy.';
    problems.stop(second.range[0], 'a second YAML document starts here.', fix);
  }
  const faults = [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  const tabs = faults.filter(({ code }) => code === 'TAB_AS_INDENT');
  // Errors after the first are mostly its echoes.
  for (const error of tabs.length > 0 ? tabs : faults.slice(0, 1)) problems.add(error.pos[0], ...explain(error, text));
  problems.throwIfAny();
  return contents;
}
