// Loading a hundred small modules would take longer than most commands do. So the module of each command is
// replaced by a bundle. The library's modules stay as they are.
import { globSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { build } from 'esbuild';

const CLI = 'hosts/node/cli';
/** Large, seldom needed, and sharing no state or class with whoever imports it. */
const APART = 'compare-policy';
const ENTRIES = [`${CLI}/main.ts`, `${CLI}/${APART}.ts`, ...globSync(`${CLI}/commands/*.ts`)];

/** Code that finds files beside itself goes on looking from the place of its own module. */
const keepPlaces = (folder) => ({
  name: 'keep-places',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`/${APART}\\.js$`) }, () => ({
      path: `./${relative(folder, `${CLI}/${APART}.js`)}`,
      external: true,
    }));
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const place = relative(folder, path).replace(/\.ts$/, '.js');
      const url = `new URL(${JSON.stringify(place)}, import.meta.url).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url), loader: 'ts' };
    });
  },
});

/**
 * Importing a built-in module loads it, and all that its getters would, whether or not the command gets that far.
 * This loads it when one of its exports is first read.
 */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'builtin' }));
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      // As a prototype, because the bundler keeps that and copies only own properties.
      contents: `let loaded;
        const get = (_, name) =>
          name === '__esModule' ? undefined : (loaded ??= process.getBuiltinModule(${JSON.stringify(path)}))[name];
        module.exports = Object.create(new Proxy({}, { get }));`,
    }));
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

/** One file, since each further one costs more than reading past code that does not run. Gives its inputs. */
async function bundle(entry) {
  const { metafile } = await build({
    entryPoints: [entry],
    outdir: `dist/${dirname(entry)}`,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node26',
    external: ['esbuild', 'pg', 'iovalkey'],
    // The build of yaml for Node is CommonJS, which a bundle cannot trim. Its other build is the same code as modules.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    plugins: [keepPlaces(dirname(entry)), lazyBuiltins],
    metafile: true,
    logLevel: 'warning',
  });
  return Object.keys(metafile.inputs);
}

export async function bundleCommands() {
  const inputs = await Promise.all(ENTRIES.map(bundle));
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licencesOf(inputs.flat()).join('\n'));
}
