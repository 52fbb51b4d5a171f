import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { counted } from '../../../portable/counted.js';
import { ForewritError } from '../../../portable/errors.js';
import type { Trust } from '../../../portable/trust.js';
import { trustText } from '../../providers/local.js';
import { unlessMissing } from '../../providers/real-disk.js';
import { checkpointOf, committedHeads, receiptSigner } from '../../verifying/checkpoints.js';
import { locate, withLog } from '../../verifying/locate.js';
import type { LogSource } from '../../verifying/own-log.js';
import { chunksOf, fileSegment, placeOf, type Segment } from '../../verifying/segments.js';
import { verifySegments } from '../../verifying/verify-files.js';
import { absentWords, refusedOver } from '../../verifying/words.js';
import { defineCommand, type Report } from '../command.js';
import { withDeployment } from '../with-deployment.js';

export const command = defineCommand({
  usage: ['FOLDER [--policies]'],
  about:
    'Gathers the committed logs, trust.json and a checkpoint of each log into a new folder, which `forewrit verify` and the\nviewer open as it is. It holds no case and no key.',
  options: { policies: { about: 'add every signed policy, with its rules and thresholds' } },
  maxPositionals: 1,
  examples: ['forewrit export audit-2027', 'forewrit export audit-2027 --policies'],
  async run({ dir, positionals: [target], options: { policies = false } }) {
    if (target === undefined)
      throw new ForewritError('USAGE', 'name a new folder to write, as in `forewrit export audit`');
    if (unlessMissing(() => readdirSync(target))?.length)
      throw new ForewritError('FOLDER-NOT-EMPTY', `${target} is not empty. Name a new folder`);
    return withLog(await locate([], dir, undefined, true), async (trust, source) => {
      // The folder gets its name only once it is whole and has verified.
      mkdirSync(dirname(resolve(target)), { recursive: true });
      const staging = mkdtempSync(join(dirname(resolve(target)), '.forewrit-export-'));
      try {
        const draft = join(staging, 'export');
        mkdirSync(draft);
        if (policies) await copyPolicies(dir, draft);
        const report = await fill(draft, trust, source, dir, target);
        if (!report.exitCode) renameSync(draft, resolve(target));
        return report;
      } finally {
        rmSync(staging, { recursive: true, force: true });
      }
    });
  },
});

async function fill(draft: string, trust: Trust, source: LogSource, dir: string, target: string): Promise<Report> {
  const { segments, known, absent } = source;
  writeFileSync(join(draft, 'trust.json'), trustText(trust.trustFile));
  const copies: Segment[] = [];
  for (const segment of segments) copies.push(await copySegment(segment, draft));
  const verdict = await verifySegments(trust, copies, known, true);
  if (verdict.fault)
    return refusedOver(verdict.fault, 'Nothing was exported. To hand it over as it is, copy its files');

  const signer = await receiptSigner(trust, dir);
  const signing = signer ? committedHeads(verdict, known).map((head) => checkpointOf(trust, signer, head)) : [];
  const checkpoints = (await Promise.all(signing)).map(({ store, text }) => {
    const name = `${store.replace('/', '-')}.checkpoint`;
    writeFileSync(join(draft, name), text);
    return name;
  });
  const { receipts, fingerprint } = verdict;
  const lines = [
    `Exported ${counted(receipts, 'receipt')} and ${counted(checkpoints.length, 'checkpoint')} to ${target}.`,
    checkpoints.length === 0 &&
      'A checkpoint needs protected state and the receipt key. Without one, the export cannot be shown complete.',
    absentWords(absent),
    `Send the root's fingerprint by another way: ${fingerprint}`,
  ];
  return {
    json: { folder: target, receipts, checkpoints, fingerprint, absent },
    text: lines.filter(Boolean).join('\n'),
  };
}

async function copySegment(segment: Segment, draft: string): Promise<Segment> {
  const folder = join(draft, placeOf(segment)?.store.endsWith('/fallback') ? 'fallback' : 'log');
  const path = join(folder, basename(segment.name));
  mkdirSync(folder, { recursive: true });
  await writeFile(path, chunksOf(segment), { flag: 'wx' });
  return { ...fileSegment(path, segment.size), name: segment.name };
}

function copyPolicies(dir: string, draft: string): Promise<void> {
  return withDeployment(dir, async ({ providers: { history } }) => {
    mkdirSync(join(draft, 'artifacts'));
    for (const { name } of await history.list()) {
      const bytes = /^[0-9a-f]{64}\.json$/.test(name) && (await history.get(name));
      if (bytes) writeFileSync(join(draft, 'artifacts', name), bytes);
    }
  });
}
