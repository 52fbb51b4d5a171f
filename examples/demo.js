// One screen of Forewrit. It works in a temporary folder, with keys and state of its own, and removes it afterwards.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { approvalsStory } from './demo/approvals.js';
import { auditStory } from './demo/audit.js';
import { gateStory } from './demo/gate.js';

const scratch = mkdtempSync(join(tmpdir(), 'forewrit-demo-'));
process.env.XDG_STATE_HOME = join(scratch, 'state');
process.env.XDG_CONFIG_HOME = join(scratch, 'config');

try {
  const shop = join(scratch, 'shop');
  await gateStory(shop);
  await approvalsStory(join(scratch, 'bank'));
  auditStory(shop, join(scratch, 'copy'));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
