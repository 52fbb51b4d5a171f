// The viewer in a real Chromium, from disk and served.
import { once } from 'node:events';
import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hasProgram, needing } from './support/needs.js';
import { BOT, freshFolder, POLICY, Project } from './support/project.js';
import { writeLongLog } from './support/stamped-log.js';
import { launchChromium, Viewer, whileViewing } from './support/viewer.js';

const hasChromium = hasProgram('chromium');
const withChromium = needing(test, 'chromium', hasChromium);
const HOSTILE = '<img src=x onerror=alert(1)>\u202e';
const COMPLETE = ['Intact and complete'];
const UNPROVEN = ['Intact, but the end is unproven'];

let browser, project, audit, trust, segment, checkpoint, lines, fingerprint;

/** A history with one of each thing that the viewer marks. */
async function makeHistory() {
  project = Project.create();
  const pay = ({ to }) => assert.is.not(to, 'times-out');
  let gate = await project.open({ handlers: { pay, read() {} } });
  await gate.call('pay', { amount: 5, to: HOSTILE }, { ...BOT, purpose: HOSTILE });
  await gate.call('pay', { amount: 9000, to: 'x' }, BOT);
  await gate.call('pay', { amount: 5, to: 'times-out' }, BOT);
  const { requestId } = await gate.call('pay', { amount: 2000, to: 'x' }, BOT);
  await gate.approve(requestId, await project.signer('approver'));
  await gate.resume(requestId);
  await gate.close();
  project.publish(POLICY.replace('agents: [bot]', 'agents: [bot, helper]'));
  project.must('rotate', 'receipt');
  // The chart's bars are a second wide, and its last must not hold those changes.
  await sleep(1000);
  appendFileSync(project.files()[0], '{"agent":"torn');
  gate = await project.open();
  await gate.call('read', {}, { agent: 'helper' });
  await gate.close();

  audit = project.path('audit');
  ({ fingerprint } = project.must('export', 'audit', '--json').json);
  trust = join(audit, 'trust.json');
  segment = join(audit, 'log', readdirSync(join(audit, 'log'))[0]);
  checkpoint = join(
    audit,
    readdirSync(audit).find((name) => name.endsWith('.checkpoint')),
  );
  lines = readFileSync(segment, 'utf8').split('\n');
}

test.before(async () => {
  if (hasChromium) [browser] = await Promise.all([launchChromium(), makeHistory()]);
});
test.after(() => browser?.close());

/** Every test also shows that the page asked for nothing but itself, and raised no error. */
function inViewer(name, body, options) {
  withChromium(name, async () => {
    const viewer = await Viewer.open(browser, options);
    await body(viewer, viewer.page);
    assert.equal(
      viewer.requests.filter((url) => !/^(blob:|data:|file:.*viewer\.html$)/.test(url)),
      [],
    );
    assert.equal(viewer.errors, []);
    await viewer.page.close();
  });
}

const column = async (viewer, index) => (await viewer.rows()).map((cells) => cells[index]);
const startOver = (viewer) => viewer.page.click('#start-over');

inViewer('an export is intact and complete, with its changes and open outcomes marked', async (viewer, page) => {
  await viewer.drop(audit);
  assert.equal(await viewer.headlines(), COMPLETE);
  assert.is((await viewer.text('.fingerprint')).replace(/\s/g, ''), fingerprint);
  assert.is(await viewer.text('.figures dd'), String(project.receipts().length));
  await page.waitForSelector('.bar i.deny:visible');
  assert.ok(await page.locator('.marker').count());
  assert.equal(await column(viewer, 2), [
    'Allowed',
    'Recovery',
    'Key rotation',
    'Policy change',
    'Allowed',
    'Approved',
    'Held',
    'Allowed',
    'Denied',
    'Allowed',
    'Policy active',
  ]);
  assert.equal((await column(viewer, 3)).slice(1, 3), ['Cause: crash', 'The receipt key was replaced']);

  await page.click('.row:has-text("A person approved it")');
  await page.waitForSelector('.story');
  assert.equal(await page.locator('.story .badge').allInnerTexts(), ['Held', 'Approved', 'Allowed', 'Outcome']);
  await page.click('.step:has-text("Completed")');
  await page.waitForSelector('.detail :text("The tool ran and returned")');
});

inViewer(
  'filters choose the rows, and the CSV has just those',
  async (viewer, page) => {
    await viewer.chooseFolder(audit);
    await page.click('.tab.unknown');
    assert.equal(await column(viewer, 6), ['Indeterminate']);
    await page.click('.tab.allow');
    await page.selectOption('[name=operation]', 'pay');
    const allows = project.receipts().filter(({ event, operation }) => event === 'allow' && operation === 'pay');
    const csv = (await viewer.download('Export CSV')).trimEnd().split('\r\n').slice(1);
    assert.equal(
      csv.map((line) => line.split(',')).map((cells) => [Number(cells[2]), cells[7], cells[9]]),
      [
        [allows[0].seq, 'completed', ''],
        [allows[1].seq, 'indeterminate', ''],
        [allows[2].seq, 'completed', 'approver'],
      ],
    );
    await page.selectOption('[name=agent]', 'helper');
    assert.equal([await viewer.rows(), await viewer.text('.nothing')], [[], 'No receipt matches these filters.']);
    await page.selectOption('[name=operation]', '');
    assert.equal(await column(viewer, 3), ['read']);

    await page.click('text=Clear filters');
    // The browser's own time zone is not UTC here.
    const minute = (time) => new Date(time).toISOString().slice(0, 16);
    await page.fill('[name=from]', minute(allows[0].time - 600_000));
    assert.is(await viewer.text('.toolbar h2'), '11 rows');
    await page.fill('[name=to]', minute(allows[0].time - 300_000));
    assert.is(await viewer.text('.toolbar h2'), '0 rows');
    await page.click('text=Clear filters');
    await page.locator('.bar').last().click();
    assert.equal([(await column(viewer, 3))[0], (await column(viewer, 2)).includes('Policy active')], ['read', false]);
  },
  { timezoneId: 'Asia/Tokyo' },
);

inViewer('a tampered log is faulty at its line, and only what is sealed before that is listed', async (viewer) => {
  const at = lines.findIndex((line) => line.includes('"event":"deny"'));
  const forged = lines.with(at, lines[at].replace('"agent":"bot"', '"agent":"mallory"'));
  await viewer.chooseFiles(trust, checkpoint, [basename(segment), forged.join('\n')]);
  assert.equal(await viewer.headlines(), ['Faulty: this is not the log that was signed']);
  assert.equal(await viewer.page.locator('.finding dd').allInnerTexts(), [
    basename(segment),
    String(at + 1),
    'LOG-LINE-CHANGED',
  ]);
  assert.match(await viewer.text('.notice'), 'not the whole record');
  assert.equal(await column(viewer, 2), ['Allowed', 'Policy active']);
});

inViewer('a truncated log is never complete, and a checkpoint exposes it', async (viewer) => {
  const sealed = lines.slice(0, -2).findLastIndex((line) => line.startsWith('{"@seal"'));
  await viewer.chooseFiles(trust, [basename(segment), `${lines.slice(0, sealed + 1).join('\n')}\n`]);
  assert.equal(await viewer.headlines(), UNPROVEN);
  await viewer.chooseFiles(['kept in January.txt', readFileSync(checkpoint)]);
  assert.equal(await viewer.headlines(), ['Faulty: the end of the log is missing']);
  await viewer.chooseFiles([basename(segment), lines.join('\n').slice(0, -30)]);
  assert.match(await viewer.text('.finding'), 'LOG-TORN');
  await viewer.chooseFiles([basename(segment), lines.join('\r\n')]);
  assert.match(await viewer.text('.finding'), 'CRLF line ends');
  await viewer.chooseFiles(segment, [`._${basename(checkpoint)}`, 'a Mac put this here']);
  assert.equal(await viewer.headlines(), COMPLETE);
});

inViewer('a wrong file gets advice, and never a verdict', async (viewer, page) => {
  await viewer.chooseFiles(['holiday.png', Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0, 255)]);
  assert.equal(await viewer.headlines(), ['This is not a log, a proof or an approval bundle']);
  await viewer.chooseFiles(segment);
  assert.equal(await viewer.headlines(), ['Add trust.json']);
  await viewer.chooseFiles(['trust.json', '{}']);
  assert.match(await viewer.text('.finding'), 'the trust file cannot be used');
  const other = freshFolder();
  await writeLongLog(other, 1, 1);
  await viewer.chooseFiles(join(other, 'trust.json'));
  assert.equal(await viewer.headlines(), ['Faulty: this trust file does not cover the log']);
  await viewer.chooseFiles(['ours.json', `\ufeff${readFileSync(trust, 'utf8').replaceAll('\n', '\r\n')}`]);
  assert.match(await viewer.text('.finding'), 'These trust files differ');
  await viewer.afterwards(() => page.click('[aria-label="Leave out trust.json"]'));
  assert.equal(await viewer.headlines(), UNPROVEN);
  await viewer.chooseFiles(['old.checkpoint', readFileSync(checkpoint, 'utf8').replace(/\n\d+\n/, '\n1\n')]);
  assert.match(await viewer.text('.finding'), 'old.checkpoint: the checkpoint cannot be used');
  assert.equal(await viewer.rows(), []);
});

inViewer('a root that differs from the expected one withdraws the verdict', async (viewer, page) => {
  await viewer.chooseFolder(project.path('.forewrit'));
  const expect = async (typed, status) => {
    await page.fill('[aria-label="Expected fingerprint"]', typed);
    await page.waitForSelector(`.root-status:has-text("${status}")`);
  };
  await expect(fingerprint.slice(0, 8), '8 of 64');
  await expect('0'.repeat(64), 'It differs');
  assert.equal(await viewer.headlines(), ['Not signed under the root that you expect']);
  assert.not(await page.isVisible('.explorer'));
  await viewer.chooseFolder(audit);
  assert.equal(await viewer.headlines(), ['Not signed under the root that you expect']);
  await expect(` SHA256:${fingerprint.toUpperCase().replace(/.{8}/g, '$& ')}`, 'It matches');
  assert.equal(await viewer.headlines(), COMPLETE);
  await page.waitForSelector('[role=rowgroup] .row');
});

inViewer('a proof that it exports verifies alone, and a changed one shows nothing', async (viewer, page) => {
  await viewer.chooseFolder(audit);
  await page.click('.row:has-text("Denied")');
  const proof = await viewer.download('Export proof');
  project.write('exported.proof.json', proof);
  project.must('verify', 'exported.proof.json');
  const { seq } = project.receipts().find(({ event }) => event === 'deny');
  await startOver(viewer);
  await viewer.chooseFiles(trust, ['p.json', proof]);
  assert.equal(await viewer.headlines(), [`Receipt ${seq} is genuine`]);
  await viewer.chooseFiles(['p.json', proof.replace('"bot"', '"mallory"')]);
  assert.equal(await viewer.headlines(), ['Faulty: this proves nothing']);
  assert.not.match(await page.textContent('main'), 'mallory');
});

inViewer('hostile names and disclosed text stay text', async (viewer, page) => {
  project.must('prove', '1', '--disclose', '--out', 'disclosed.json');
  const disclosed = [`${HOSTILE}.json`, readFileSync(project.path('disclosed.json'))];
  await viewer.chooseFiles(trust, disclosed, [`${HOSTILE}.jsonl`, `${HOSTILE}\n`]);
  const [proof, log] = await page.locator('.findings .finding').allTextContents();
  const spelled = '<img src=x onerror=alert(1)>\\u202e';
  for (const part of [`${spelled}.json`, `Purpose${spelled}`, `"to": "${spelled}"`])
    assert.ok(proof.includes(part), part);
  assert.ok(log.includes(`${spelled}.jsonl`) && log.includes('LOG-NOT-A-LOG'));
  assert.is(await page.locator('img').count(), 0);
  assert.not((await page.textContent('main')).includes('\u202e'));
});

inViewer('an approval bundle is judged now, and as of when it was issued', async (viewer, page) => {
  const open = async (name, time) => {
    const { files, now } = JSON.parse(readFileSync(new URL(`../vectors/dispatch/${name}.json`, import.meta.url)));
    const folder = new Project();
    for (const [path, content] of Object.entries(files)) folder.write(path, content);
    await page.clock.setFixedTime(time ?? now);
    await viewer.chooseFolder(folder.dir);
    return viewer.headlines();
  };
  assert.equal(await open('valid-two-approvals'), ['Authorized']);
  assert.match(await viewer.text('.finding'), 'alice (security), bob (finance)');
  assert.equal(await open('valid-ed25519-legacy-bundles', '2030-01-01'), [
    'Authorized when it was issued, but not now',
  ]);
  assert.equal(await open('fault-action-edited-after-approval'), ['Not authorized']);
  assert.not.match(await page.textContent('main'), 'ledger.transfer');
});

inViewer('many seals get a quick verdict first, and the table works past the height limit', async (viewer, page) => {
  const folder = freshFolder();
  await writeLongLog(folder, 2500, 1);
  await page.evaluate(() => {
    globalThis.subjects = new Set();
    const note = () => globalThis.subjects.add(document.querySelector('.findings .eyebrow')?.textContent);
    new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
  });
  await viewer.chooseFolder(folder);
  assert.equal(await page.evaluate(() => [...globalThis.subjects].filter(Boolean)), [
    'No verdict yet',
    'Quick verdict',
    'Log · every hash and signature checked',
  ]);
  // Tall rows make these few as high as a million.
  await page.$eval('.grid', (grid) => grid.style.setProperty('--row-height', '20000px'));
  await page.click('.tab.all');
  await page.$eval('.scroller', (scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  await page.waitForSelector('[role=rowgroup] .seq:text-is("0")', { state: 'attached' });
  await page.focus('.grid');
  for (const key of ['Home', 'ArrowDown', 'ArrowDown']) await page.keyboard.press(key);
  await page.waitForSelector('.detail h2:text-is("Receipt 2497")');
  assert.equal(await column(viewer, 0), ['2497']);
  await page.keyboard.press('Escape');
  assert.not(await page.isVisible('.detail'));
});

inViewer('a file that changes on disk is not shown as verified', async (viewer, page) => {
  const copy = freshFolder();
  cpSync(audit, copy, { recursive: true });
  await viewer.chooseFolder(copy);
  writeFileSync(join(copy, 'log', basename(segment)), lines.join('\n').replaceAll('"bot"', '"mallory"'));
  await page.click('.row:has-text("Denied")');
  assert.match(await viewer.text('.detail .notice'), /changed/);
  assert.not.match(await page.textContent('main'), 'mallory');
});

inViewer(
  'it fits a narrow screen, and follows the dark setting until told otherwise',
  async (viewer, page) => {
    await viewer.chooseFolder(audit);
    await page.click('.row:has-text("Denied")');
    await page.waitForSelector('.detail .facts');
    assert.is(await page.evaluate(() => document.documentElement.scrollWidth), 340);
    const isDark = () =>
      page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] < 128);
    assert.ok(await isDark());
    await page.click('#theme');
    assert.not(await isDark());
  },
  { viewport: { width: 340, height: 700 }, colorScheme: 'dark' },
);

withChromium('its policy stops any request that a script might make', async () => {
  const reached = [];
  const server = createServer((request, response) => response.end(String(reached.push(request.url))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { page } = await Viewer.open(browser);
  const refused = await page
    .evaluate(async (url) => {
      const violations = [];
      const both = new Promise((resolve) =>
        addEventListener(
          'securitypolicyviolation',
          (event) => violations.push(event.effectiveDirective) === 2 && resolve(),
        ),
      );
      new Image().src = url;
      fetch(url).catch(() => {});
      await Promise.race([both, new Promise((resolve) => setTimeout(resolve, 20_000))]);
      return violations.sort();
    }, `http://127.0.0.1:${server.address().port}/`)
    .finally(() => server.close());
  assert.equal([refused, reached], [['connect-src', 'img-src'], []]);
  await page.close();
});

withChromium('`forewrit view` shows the live log against protected state', () =>
  whileViewing(project, async (url) => {
    const viewer = await Viewer.open(browser, { url });
    const { page } = viewer;
    await page.click('.row:has-text("Denied")');
    await page.waitForSelector('.detail .facts');
    assert.equal(await viewer.headlines(), COMPLETE);
    assert.match(await viewer.text('.finding'), 'protected state');

    // Browsers without file handles read a dropped folder by its entries, which Chromium allows only to a served page.
    await page.evaluate(() => delete DataTransferItem.prototype.getAsFileSystemHandle);
    await viewer.drop(audit);
    assert.match(await viewer.text('.finding'), 'reaches its checkpoint');

    const gate = await project.open();
    await gate.call('pay', { amount: 9000, to: 'x' }, BOT);
    await gate.close();
    await viewer.afterwards(() => page.click('#reload'));
    assert.is(await viewer.text('.tab.deny strong'), '2');
    writeFileSync(project.files()[0], lines.join('\n'));
    await viewer.afterwards(() => page.click('#reload'));
    assert.equal(await viewer.headlines(), ['Faulty: the end of the log is missing']);
    assert.equal(
      [viewer.errors, viewer.requests.filter((asked) => !asked.startsWith(url) && !asked.startsWith('blob:'))],
      [[], []],
    );
  }),
);

test.run();
