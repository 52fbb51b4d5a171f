import { readdirSync, readFileSync } from 'node:fs';

const folder = new URL('../../vectors/', import.meta.url);

export const vectorText = (path) => readFileSync(new URL(path, folder), 'utf8');

export function allVectors() {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.json'));
  return Object.fromEntries(paths.sort().map((path) => [path, JSON.parse(vectorText(path))]));
}
