import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { nodePlatform } from '../dist/hosts/node/platform.js';
import { checkAuthorizationOn } from '../dist/hosts/portable/dispatch/check-authorization.js';

const folder = new URL('../vectors/dispatch/', import.meta.url);

for (const name of readdirSync(folder).filter((file) => file.endsWith('.json'))) {
  test(name, async () => {
    const { files, request_id: requestId, now, expect } = JSON.parse(readFileSync(new URL(name, folder), 'utf8'));
    const { outcome, reasonCode } = await checkAuthorizationOn(nodePlatform(), { files, requestId, now });
    assert.equal({ outcome, reasonCode }, { outcome: expect.outcome, reasonCode: expect.reason_code ?? reasonCode });
    assert.match(reasonCode, /^[a-z_]+$/);
  });
}

test.run();
