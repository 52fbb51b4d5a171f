import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export function blocksOf(page, language) {
  const text = readFileSync(`${ROOT}docs/${page}`, 'utf8');
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms'))].map(([, code]) => code);
}

/** Lets the files of a project import this package and those that the documents use. */
export function linkPackages(project) {
  mkdirSync(project.path('node_modules'));
  project.write('package.json', '{"type":"module"}');
  symlinkSync(ROOT, project.path('node_modules/forewrit'));
  for (const name of ['ai', 'zod', '@modelcontextprotocol', '@openai', '@opentelemetry', '@types'])
    symlinkSync(`${ROOT}node_modules/${name}`, project.path('node_modules', name));
}
