import { existsSync } from 'node:fs';
import { ForewritError } from '../../../portable/errors.js';
import { ANSWER_OPTIONS, answer } from '../answering.js';
import { defineCommand } from '../command.js';

export const command = defineCommand({
  usage: ['ID [--yes] [--key FILE] [--role ROLE]', 'REQUEST_FILE --key FILE --out ANSWER_FILE', 'ANSWER_FILE'],
  about:
    'Shows a waiting request with its exact arguments, and signs an override that lets it run once.\nThe first 8 characters of its id are enough. Under an approval profile, this is one of its approvals.\nA file from `forewrit pending ID --out` is signed with no deployment at hand; approve its answer where the gate runs.',
  options: {
    ...ANSWER_OPTIONS,
    role: { value: 'ROLE', about: 'the role to approve in, if you hold several' },
    out: { value: 'FILE', about: 'with a request file: where to write the answer' },
  },
  maxPositionals: 1,
  examples: ['forewrit approve 3f9a1c07', 'forewrit approve request.json --key finance.pem --out answer.json'],
  async run(invocation) {
    const [target = ''] = invocation.positionals;
    if (!/^[0-9a-f]*$/.test(target) && existsSync(target))
      return (await import('../answer-files.js')).approveFile(target, invocation);
    if (invocation.options.out === undefined) return answer(invocation, 'approve');
    throw new ForewritError(
      'USAGE',
      `--out needs a request file, and there is no file ${target}. Make one with \`forewrit pending ID --out FILE\``,
    );
  },
});
