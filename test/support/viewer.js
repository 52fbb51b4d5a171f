// Drives dist/viewer.html in a real Chromium.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';
import { CLI } from './project.js';

export const VIEWER = new URL('../../dist/viewer.html', import.meta.url).href;

export function launchChromium() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export class Viewer {
  /** The address of everything that the page asked for, and every error that it raised or logged. */
  requests = [];
  errors = [];

  constructor(page) {
    this.page = page;
    page.on('request', (request) => this.requests.push(request.url()));
    page.on('pageerror', (error) => this.errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && this.errors.push(message.text()));
  }

  static async open(browser, { url = VIEWER, ...options } = {}) {
    const viewer = new Viewer(await browser.newPage({ viewport: { width: 1360, height: 1000 }, ...options }));
    await viewer.page.goto(url);
    return viewer;
  }

  /** Does something that changes the files, and waits for the final verdict on them. */
  async afterwards(action) {
    await this.page.evaluate(() => document.querySelector('#content > *')?.classList.add('earlier'));
    await action();
    await this.page.waitForSelector('#content > :not(.earlier, [aria-busy])', { timeout: 120_000 });
  }

  chooseFolder = (path) => this.afterwards(() => this.page.setInputFiles('#folder', path));

  /** Each is a path, or a name and its content. */
  chooseFiles(...files) {
    const given = files.map((file) => (Array.isArray(file) ? file : [file.split('/').at(-1), readFileSync(file)]));
    const payloads = given.map(([name, content]) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(content) }));
    return this.afterwards(() => this.page.setInputFiles('#files', payloads));
  }

  async drop(...files) {
    const session = await this.page.context().newCDPSession(this.page);
    const drag = { x: 300, y: 300, data: { items: [], files, dragOperationsMask: 1 } };
    await this.afterwards(async () => {
      for (const type of ['dragEnter', 'dragOver', 'drop'])
        await session.send('Input.dispatchDragEvent', { type, ...drag });
    });
  }

  text = (selector) => this.page.locator(`${selector}:visible`).first().innerText();

  headlines = () => this.page.locator('.finding:visible h2').allInnerTexts();

  /** The cells of the rows in sight. */
  rows = () =>
    this.page.$$eval('[role=rowgroup] .row', (rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.textContent)),
    );

  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.page.click(`text=${button}`)]);
    return readFileSync(await download.path(), 'utf8');
  }
}

/** Runs `forewrit view` while `work` has its address, and gives its exit code. */
export async function whileViewing(project, work) {
  const child = spawn(process.execPath, [CLI, 'view', '--json'], {
    cwd: project.dir,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  try {
    const [line] = await once(createInterface(child.stdout), 'line');
    await work(JSON.parse(line).url);
  } finally {
    child.kill('SIGINT');
  }
  return (await exited)[0];
}
