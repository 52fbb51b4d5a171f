// What must hold after every scenario: the evidence verifies, replays, covers every run, and gives away no secret.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { concat, fromUtf8 } from '../../portable/bytes.js';
import type { Receipt } from '../../portable/formats.js';
import { Replay } from '../../portable/replay-log.js';
import { LOG_KINDS, type Providers } from '../ports.js';
import { chunksFrom, historyOf } from '../replaying/history.js';
import { linesOfLog, receiptId } from './reading.js';
import { expect, layoutIn, type Rig } from './rig.js';
import type { Keeper, Secrets } from './secrets.js';

type Stored = [place: string, content: Uint8Array | string, keeper?: Keeper | undefined];

const KEEPERS: Record<string, Keeper> = {
  cases: 'cases',
  waiting: 'waiting',
  artifacts: 'releases',
  history: 'releases',
};

async function allLines(providers: Providers): Promise<string[]> {
  const lines: string[] = [];
  for (const { id } of await providers.state.streams())
    for (const kind of LOG_KINDS) lines.push(...(await linesOfLog(providers.log(id, kind))));
  return lines;
}

/** By id, from every log. */
export async function receiptsIn(providers: Providers): Promise<Map<string, Receipt>> {
  const lines = (await allLines(providers)).filter((line) => line !== '' && !line.startsWith('{"@'));
  return new Map(lines.map((line) => [receiptId(line), JSON.parse(line)]));
}

export async function audit(rig: Rig, secrets: Secrets): Promise<void> {
  const { providers, observed, expectedFault } = rig;
  const stored: Stored[] = [
    ...observed.outputs,
    ...(await throughPorts(providers)),
    ...onDisk(rig.setting.isolated.dir),
  ];
  for (const [place, content, keeper] of stored) {
    const leak = secrets.findIn(place, content, keeper);
    expect(!leak, leak as string);
  }
  expect(observed.problems.length === 0, observed.problems[0] as string);
  expect(new Set(observed.runs.map((run) => run.receiptId)).size === observed.runs.length, 'one receipt ran twice');

  const { trust, source } = await historyOf(providers, layoutIn(rig.setting.isolated));
  const { fault, same, decisions } = await new Replay(trust, source).run();
  expect(
    fault?.code === expectedFault,
    fault ? `the log does not verify: ${fault.code}` : 'the damage to the log is not detected',
  );
  if (expectedFault) return;
  expect(same === decisions, `only ${same} of ${decisions} decisions replay`);
  const receipts = await receiptsIn(providers);
  const named = [...observed.receipts.map(({ id }) => id), ...observed.runs.map((run) => run.receiptId)];
  expect(
    named.every((id) => receipts.has(id)),
    'a receipt that a caller or a handler was given is not in the log',
  );
}

async function throughPorts(providers: Providers): Promise<Stored[]> {
  const stored: Stored[] = [
    ['the log', (await allLines(providers)).join('\n')],
    ['protected state', JSON.stringify([await providers.state.read(), await providers.latch.read()])],
  ];
  for (const { name } of await providers.cases.files()) {
    const chunks: Uint8Array[] = [];
    for await (const chunk of chunksFrom((offset, length) => providers.cases.read(name, offset, length)))
      chunks.push(chunk);
    stored.push(['the cases', fromUtf8(concat(chunks)), 'cases']);
  }
  for (const store of ['artifacts', 'history', 'waiting', 'salvage'] as const) {
    for (const { name } of await providers[store].list())
      stored.push(
        [`the ${store} store`, name],
        [`the ${store} store`, (await providers[store].get(name)) ?? '', KEEPERS[store]],
      );
  }
  return stored;
}

function onDisk(dir: string): Stored[] {
  return (readdirSync(dir, { recursive: true }) as string[]).flatMap((name): Stored[] => {
    const content = statSync(join(dir, name)).isFile() ? readFileSync(join(dir, name)) : '';
    return [
      ['the name of a file', name],
      [`the file ${name}`, content, KEEPERS[name.split(sep)[1] ?? '']],
    ];
  });
}
