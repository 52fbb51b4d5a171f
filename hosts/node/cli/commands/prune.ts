import { counted } from '../../../portable/counted.js';
import { ForewritError } from '../../../portable/errors.js';
import { type PruneReport, prune } from '../../admin/prune.js';
import { parseDuration } from '../../duration.js';
import { DATE_FORMS, parseDate } from '../../policy/dates.js';
import { defineCommand } from '../command.js';
import { withCoordinator } from '../with-deployment.js';

export const command = defineCommand({
  usage: ['--keep N [--archive FOLDER] [--dry-run]', '--before DATE|AGE [--archive FOLDER] [--dry-run]'],
  about:
    "Moves the oldest segments of both logs, and their cases, to an archive, and commits a receipt that says so.\nIt also deletes cases past their retention time. Gates may keep running, and it is safe to interrupt.\nA log's newest segment always stays.",
  options: {
    keep: { value: 'N', about: 'keep the newest N segments of each log' },
    before: { value: 'DATE|AGE', about: 'move only segments that ended before a date, or longer ago than, say, 90d' },
    archive: { value: 'FOLDER', about: 'where they go (default: .forewrit/archive)' },
    'dry-run': { about: 'verify, say what would happen, and change nothing' },
  },
  maxPositionals: 0,
  examples: ['forewrit prune --keep 10', 'forewrit prune --before 90d --archive /mnt/audit --dry-run'],
  run({ dir, options }) {
    if (options.keep === undefined && options.before === undefined)
      throw new ForewritError(
        'USAGE',
        'say what stays, as in `forewrit prune --keep 10` or `forewrit prune --before 90d`',
      );
    if (options.keep !== undefined && !/^[1-9]\d*$/.test(options.keep))
      throw new ForewritError('USAGE', '--keep must be a whole number from 1: the newest segment always stays');
    if (options.archive === '') throw new ForewritError('USAGE', '--archive is empty. Name a folder');
    const settings = {
      keep: Number(options.keep ?? 1),
      before: options.before === undefined ? undefined : timeOf(options.before),
      archive: options.archive,
      dryRun: options['dry-run'],
    };
    return withCoordinator(dir, async (coordinator, { layout }) => {
      const report = await prune(coordinator, layout, settings);
      return { json: report, text: describe(report) };
    });
  },
});

function timeOf(text: string): number {
  const age = parseDuration(text);
  const time = age === undefined ? parseDate(text, 'first') : Date.now() - age;
  if (time === undefined) throw new ForewritError('USAGE', `--before must be an age such as 90d, ${DATE_FORMS}`);
  return time;
}

function describe({ archive, dryRun, segments, caseFiles, expiredCaseFiles }: PruneReport): string {
  const receipts = segments.reduce((sum, segment) => sum + segment.receipts, 0);
  const moved = `${counted(segments.length, 'segment')} (${counted(receipts, 'receipt')}) and ${counted(caseFiles.length, 'case file')}`;
  return [
    segments.length === 0
      ? 'There is no segment to prune.'
      : `${dryRun ? 'Would move' : 'Moved'} ${moved} to ${archive}.`,
    ...(dryRun ? segments.map(({ name }) => `  ${name}`) : []),
    expiredCaseFiles > 0 &&
      `${dryRun ? 'Would delete' : 'Deleted'} ${counted(expiredCaseFiles, 'case file')} past the retention time.`,
  ]
    .filter(Boolean)
    .join('\n');
}
