import { writeFileSync } from 'node:fs';
import { isStale } from '../tools.js';

if (isStale('dist/forewrit.schema.json', 'hosts/node/policy', 'package-lock.json')) {
  const { policyJsonSchema } = await import('../../dist/hosts/node/policy/schema.js');
  writeFileSync('dist/forewrit.schema.json', `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
}
