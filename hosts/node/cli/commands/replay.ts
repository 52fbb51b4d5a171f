import { ForewritError } from '../../../portable/errors.js';
import { currentEligibility } from '../../../portable/replay.js';
import type { ReplayReport } from '../../../portable/replay-log.js';
import { readPolicy } from '../../policy/compile.js';
import { withHistory } from '../../replaying/history.js';
import { Rehearsal } from '../../replaying/rehearsal.js';
import { replayHistory } from '../../replaying/replay-history.js';
import { rehearsalWords, replayWords } from '../../replaying/words.js';
import { defineCommand } from '../command.js';

const DIFFERENT = 1;
const COULD_NOT_RUN = 2;

export const command = defineCommand({
  usage: ['[--archive FOLDER]', '--policy FILE'],
  about:
    'Verifies the log and decides every case again, byte for byte. With --policy, lists the past calls that a draft would\nhave decided differently. It uses no key and runs no tool.\nIt exits with 0 if all is the same, 1 if not, and 2 if it could not run.',
  options: {
    policy: { value: 'FILE', about: 'a draft of forewrit.yaml to try on past calls' },
    archive: { value: 'FOLDER', about: 'also replay what `forewrit prune` moved there' },
    limit: { value: 'N', about: 'how many calls of each kind to list (default: 100); all are counted' },
  },
  maxPositionals: 0,
  examples: ['forewrit replay', 'forewrit replay --policy draft.yaml'],
  async run({ dir, say, options: { policy, archive, limit: limitText = '100' } }) {
    if (!/^\d+$/.test(limitText)) throw new ForewritError('USAGE', '--limit must be a whole number');
    const limit = Number(limitText);
    const rehearsal = policy === undefined ? undefined : new Rehearsal(readPolicy(policy, { now: Date.now() }), limit);
    return withHistory(dir, archive, async (history) => {
      const { state, elsewhere } = history;
      const replay = await replayHistory(history, { dir, archive }, { limit, onSame: rehearsal?.add.bind(rehearsal) });
      replay.complete &&= elsewhere.length === 0;
      for (const id of elsewhere) say(`The log of stream ${id} is not on this machine, and was not replayed.`);
      const releases = replay.releases.map((release) => ({
        digest: release.digest,
        eligible: state && currentEligibility(release, state).eligible,
      }));
      const json = { ...replay, releases, elsewhere };
      if (!rehearsal) return { json, text: replayWords(replay), exitCode: exitCodeOf(replay) };
      const { report } = rehearsal;
      return {
        json: { ...report, replay: json },
        text: rehearsalWords(policy as string, report, replay),
        exitCode: report.changed + report.cannotTell > 0 ? DIFFERENT : exitCodeOf(replay),
      };
    });
  },
});

function exitCodeOf({ ok, fault, different, altered }: ReplayReport): number {
  if (ok) return 0;
  return fault || different + altered > 0 ? DIFFERENT : COULD_NOT_RUN;
}
