import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { ForewritError } from '../../../portable/errors.js';
import { startViewServer, VIEWER_FILE } from '../../viewing/server.js';
import { defineCommand, type Report } from '../command.js';
import { writeNewFile } from '../new-file.js';

export const command = defineCommand({
  usage: ['[--port PORT]', '--out FILE'],
  about:
    "Serves the audit viewer for this project's log until you press Ctrl-C.\nIt listens on 127.0.0.1 only, behind a random token. It serves the log, the trust file and the protected heads:\nnever cases or keys.",
  options: {
    port: { value: 'PORT', about: 'the port to listen on; by default, any free one' },
    out: { value: 'FILE', about: 'instead write the viewer as one HTML file, which holds no log and works from disk' },
  },
  maxPositionals: 0,
  examples: ['forewrit view', 'forewrit view --out viewer.html'],
  async run({ dir, json, say, options: { port = '0', out } }) {
    if (out !== undefined) return writeViewer(out);
    if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535)
      throw new ForewritError('USAGE', '--port takes a number from 0 to 65535');
    const { url, close } = await startViewServer(dir, Number(port));
    const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    if (json) console.log(JSON.stringify({ url }));
    say(
      `Open this address in a browser. Whoever has it on this machine can read the log.\n\n  ${url}\n\nCtrl-C stops it.`,
    );
    await stopped;
    await close();
    return 0;
  },
});

function writeViewer(path: string): Report {
  writeNewFile(path, readFileSync(VIEWER_FILE));
  return { json: { file: path }, text: `Wrote ${path}. Open it in a browser, and drop a log, proof or bundle on it.` };
}
