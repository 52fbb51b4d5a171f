import { Event } from '../../../../core/codes.js';
import { ForewritError } from '../../../portable/errors.js';
import { matcher, Newest, type Row, RowPrinter } from '../../verifying/listing.js';
import { locate, withLog } from '../../verifying/locate.js';
import { Outcomes } from '../../verifying/outcomes.js';
import { readReceipts } from '../../verifying/receipts.js';
import { faultWords } from '../../verifying/words.js';
import { defineCommand } from '../command.js';
import { visible } from '../visible.js';

export const command = defineCommand({
  usage: ['[LOG...] [--verdict VERDICT] [--operation NAME] [--agent NAME] [--since WHEN] [--last N] [--unresolved]'],
  about:
    'Lists receipts, each allow with its outcome. It shows only what verifies, and exits with 1 if it meets a fault.\nAn outcome is a receipt too, so SEQ skips numbers. A filter that is given twice matches either value.',
  options: {
    verdict: { value: 'VERDICT', multiple: true, about: 'allow, ask (listed as waiting), deny or quarantine' },
    event: { value: 'EVENT', multiple: true, about: 'any event, such as override, activate or outcome' },
    operation: { value: 'NAME', multiple: true, about: 'only this operation' },
    agent: { value: 'NAME', multiple: true, about: 'only this agent' },
    since: { value: 'WHEN', about: 'a date, a time, or how long ago, such as 2h' },
    until: { value: 'WHEN', about: 'likewise; a date includes that whole day in UTC' },
    last: { value: 'N', about: 'only the newest N that match' },
    unresolved: { about: 'only allows that have no outcome: they are still running, or their process died' },
    trust: { value: 'FILE', about: 'the trust.json to check against; by default, the one beside the log' },
  },
  maxPositionals: Number.POSITIVE_INFINITY,
  examples: ['forewrit log --last 20', 'forewrit log --verdict deny --since 1d', 'forewrit log --unresolved --json'],
  async run({ dir, positionals, options, json }) {
    const matches = matcher(options);
    if (options.last !== undefined && !/^[1-9]\d{0,8}$/.test(options.last))
      throw new ForewritError('USAGE', '--last takes a whole number from 1');
    const newest = options.last === undefined ? undefined : new Newest(Number(options.last));
    const printer = new RowPrinter(json);

    return withLog(await locate(positionals, dir, options.trust), async (trust, source) => {
      // An outcome can come any time after its allow, so a first pass gathers them.
      const outcomes = new Outcomes();
      await readReceipts(trust, source, outcomes.add);
      const { fault } = await readReceipts(trust, source, (receipts: Row[]) => {
        for (const row of receipts) if (row.event === Event.ALLOW) row.outcome = outcomes.of(row);
        return newest ? newest.add(receipts.filter(matches)) : printer.print(receipts.filter(matches));
      });
      if (newest) await printer.print(newest.rows());
      printer.end();
      if (fault) console.error(visible(`This lists only what verified. ${faultWords(fault)}`));
      return fault ? 1 : 0;
    });
  },
});
