// Loading a hundred small modules would take longer than most commands do. So the module of each everyday
// command is replaced by a bundle. The library's modules stay as they are.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { build } from 'esbuild';

const COMMANDS = 'hosts/node/cli/commands';
const EVERYDAY = ['approve', 'check', 'log', 'pending', 'publish', 'status', 'verify'];
const OUTPUT = `dist/${COMMANDS}`;

/** Code that finds files beside itself goes on looking from the place of its own module. */
const keepPlaces = {
  name: 'keep-places',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const place = relative(COMMANDS, path).replace(/\.ts$/, '.js');
      const url = `new URL(${JSON.stringify(place)}, import.meta.url).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url), loader: 'ts' };
    });
  },
};

function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const textOf = (folder) =>
    readFileSync(
      join(
        folder,
        readdirSync(folder).find((name) => /^licen[cs]e/i.test(name)),
      ),
      'utf8',
    );
  return [...folders].sort().map((folder) => `${folder.split('node_modules/').at(-1)}\n\n${textOf(folder)}`);
}

/** Each on its own, so that it has a second chunk only for what it may never load. Gives its inputs. */
async function bundle(name) {
  const { metafile } = await build({
    entryPoints: [`${COMMANDS}/${name}.ts`],
    outdir: OUTPUT,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node26',
    external: ['esbuild', 'pg', 'iovalkey'],
    // The build of yaml for Node is CommonJS, which a bundle cannot trim. Its other build is the same code as modules.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    minifyWhitespace: true,
    lineLimit: 200,
    plugins: [keepPlaces],
    metafile: true,
    logLevel: 'warning',
  });
  return Object.keys(metafile.inputs);
}

export async function bundleCommands() {
  const inputs = await Promise.all(EVERYDAY.map(bundle));
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licencesOf(inputs.flat()).join('\n'));
}
