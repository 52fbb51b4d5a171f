// The viewer in Chromium, from disk, against `forewrit verify` on the same million receipts.
import assert from 'node:assert/strict';
import { existsSync, renameSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { verifyFiles } from '../../dist/hosts/node/verifying/verify-files.js';
import { hasProgram } from '../support/needs.js';
import { freshFolder } from '../support/project.js';
import { writeLongLog } from '../support/stamped-log.js';
import { launchChromium, Viewer } from '../support/viewer.js';

const RECEIPTS = 1_000_000;
const LONE_RECEIPTS = 30_000;
/** The log takes longer to make than to verify, so it is kept between runs. Delete the folder to make it again. */
const CACHE = join(tmpdir(), 'forewrit-viewer-bench');

async function millionReceipts() {
  if (!existsSync(CACHE)) {
    const draft = freshFolder();
    await writeLongLog(draft, RECEIPTS, 64);
    renameSync(draft, CACHE);
  }
  return CACHE;
}

/** Notes, by the page's own clock, when files are chosen, when each verdict appears, and the longest task. */
function watchPage() {
  const seen = { longestTask: 0 };
  globalThis.seen = seen;
  new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) seen.longestTask = Math.max(seen.longestTask, duration);
  }).observe({ type: 'longtask' });
  addEventListener('change', () => (seen.chosen ??= performance.now()), true);
  new MutationObserver(() => {
    const card = document.querySelector('.finding.caution .eyebrow');
    if (card) seen[card.textContent === 'Quick verdict' ? 'quick' : 'full'] ??= performance.now() - seen.chosen;
    if (document.querySelector('[role=rowgroup] .row')) seen.listed ??= performance.now() - seen.chosen;
  }).observe(document.getElementById('content'), { childList: true, subtree: true });
}

async function openLog(browser, folder, receipts) {
  const viewer = await Viewer.open(browser);
  await viewer.page.evaluate(watchPage);
  await viewer.chooseFolder(folder);
  await viewer.page.waitForSelector('[role=rowgroup] .row');
  assert.equal(await viewer.text('.figures dd'), receipts.toLocaleString('en'));
  return viewer;
}

/** Milliseconds a frame, while the scroll bar is dragged through the whole table. */
async function scrollThrough() {
  const scroller = document.querySelector('.scroller');
  const frames = 120;
  const started = performance.now();
  for (let frame = 1; frame <= frames; frame++) {
    scroller.scrollTop = (scroller.scrollHeight * frame) / frames;
    await new Promise(requestAnimationFrame);
  }
  await new Promise(requestAnimationFrame);
  return (performance.now() - started) / frames;
}

const within = (work, ours, limit, unit) => ({
  work,
  ours,
  yardstick: limit,
  unit,
  ratio: ours / limit,
  target: 1,
  atMost: true,
});

export async function run() {
  if (!hasProgram('chromium')) return [];
  const folder = await millionReceipts();
  const started = performance.now();
  assert.equal((await verifyFiles({ paths: [folder], dir: folder })).receipts, RECEIPTS);
  const nodeRate = RECEIPTS / ((performance.now() - started) / 1000);
  const lone = freshFolder();
  await writeLongLog(lone, LONE_RECEIPTS, 1);

  const browser = await launchChromium();
  try {
    const viewer = await openLog(browser, folder, RECEIPTS);
    const { page } = viewer;
    await page.click('.tab.allow');
    await page.selectOption('[name=operation]', 'pay');
    await page.click('[role=rowgroup] .row');
    await page.waitForSelector('.detail .facts');
    await page.click('.tab.all');
    const frame = await page.evaluate(scrollThrough);
    assert.equal((await viewer.rows()).at(-1)[0], '0');
    const { full, listed, longestTask } = await page.evaluate(() => globalThis.seen);
    await page.close();
    const sealed = await (await openLog(browser, lone, LONE_RECEIPTS)).page.evaluate(() => globalThis.seen);

    const rate = RECEIPTS / (full / 1000);
    return [
      {
        work: 'Viewer: Chromium against Node, 64 receipts a seal',
        ours: rate,
        yardstick: nodeRate,
        unit: 'receipts/s',
        ratio: rate / nodeRate,
        target: 0.6,
      },
      within('Viewer: verdict on a million receipts', full / 1000, 10, 's'),
      within('Viewer: from that verdict to the table', (listed - full) / 1000, 1, 's'),
      // The browser reports only tasks of over 50 ms.
      within('Viewer: longest task, with filtering and a receipt opened', Math.max(50, longestTask), 200, 'ms'),
      within('Viewer: a frame, scrolling a million rows', frame, 1000 / 30, 'ms'),
      within('Viewer: quick verdict against full, 1 receipt a seal', sealed.quick / 1000, sealed.full / 1000, 's'),
    ];
  } finally {
    await browser.close();
  }
}
