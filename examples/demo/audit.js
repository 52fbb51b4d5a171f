import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { forewrit, heading, show } from './stage.js';

function showVerdict(what, { intact, complete, receipts, fault }) {
  if (intact) show(what, 'intact', `${receipts} receipts; ${complete ? 'complete' : 'end unproven'}`);
  else show(what, fault.kind, `${fault.code} at line ${fault.line}`);
}

export function auditStory(dir, copy) {
  heading('Anyone can check the record, offline.');
  showVerdict('`forewrit verify`', forewrit(dir, 'verify'));

  cpSync(join(dir, '.forewrit/log'), copy, { recursive: true });
  const segment = join(copy, readdirSync(copy)[0]);
  writeFileSync(
    segment,
    readFileSync(segment, 'utf8').replace('"operation":"files.delete"', '"operation":"files.list"'),
  );
  showVerdict('a copy with one receipt rewritten', forewrit(dir, 'verify', copy, '--trust', '.forewrit/trust.json'));
}
