// Writes the golden files again, after `npm run build`. A test fails if they differ from what this would write.
import { writeFileSync } from 'node:fs';
import { goldenFiles } from './golden.js';

for (const [name, text] of Object.entries(goldenFiles()))
  writeFileSync(new URL(`../../vectors/${name}`, import.meta.url), text);
