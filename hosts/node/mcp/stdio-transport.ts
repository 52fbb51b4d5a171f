import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { Lines, pump } from './lines.js';
import type { Connect } from './upstream.js';

/** How long a server gets at each step of stopping: its input ends, then SIGTERM, then SIGKILL. */
const STOP_STEP_MS = 750;
const MAX_DIAGNOSTIC_BYTES = 1 << 20;

export const overStdio =
  ([command, ...args]: string[], cwd?: string): Connect =>
  (link) => {
    // The server acts for the agent, so it must not learn what unlocks the gate's keys or state.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('FOREWRIT_')));
    const child = spawn(command as string, args, { cwd, env });
    readLines(child.stdout, new Lines(link.maxBytes, link), link.outlet);
    // Its standard error is not shared, since it could then redraw the terminal on which a person reviews its tools.
    const diagnostics = {
      line: (bytes: Buffer) => link.printed(bytes),
      tooLong: () => link.printed(Buffer.from('(a line of more than 1 MiB)')),
    };
    readLines(child.stderr, new Lines(MAX_DIAGNOSTIC_BYTES, diagnostics), undefined);
    // A write to a server that has gone is reported once, as its exit.
    child.stdin.on('error', () => {});
    // A process that the server started may hold the pipe open after it.
    child.on('exit', () => {
      for (const pipe of [child.stdout, child.stderr]) setTimeout(() => pipe.destroy(), STOP_STEP_MS).unref();
    });
    child.on('error', ({ code }: NodeJS.ErrnoException) =>
      link.ended(
        `${JSON.stringify(command)} could not be started (${code}). Check the command${cwd ? ' and --cwd' : ''}`,
      ),
    );
    const closed = new Promise<void>((resolve) => {
      child.on('close', (code, signal) => {
        link.ended(`the server ${signal ? `was stopped by ${signal}` : `exited with code ${code}`}`);
        resolve();
      });
    });
    return {
      send(_message, text) {
        child.stdin.write(typeof text === 'string' ? `${text}\n` : Buffer.concat([text, Buffer.from('\n')]));
      },
      async close() {
        child.stdin.end();
        const timers = (['SIGTERM', 'SIGKILL'] as const).map((signal, step) =>
          setTimeout(() => child.kill(signal), (step + 1) * STOP_STEP_MS),
        );
        await closed;
        for (const timer of timers) clearTimeout(timer);
      },
    };
  };

function readLines(source: Readable, lines: Lines, outlet: Writable | undefined): void {
  pump(source, (chunk) => lines.push(chunk), outlet);
  source.on('end', () => lines.endLine());
}
