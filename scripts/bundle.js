// Builds dist/ with ncc, and the console's page with esbuild.
// With --check, fails if the committed dist/ differs from a fresh build.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ncc from '@vercel/ncc';
import { transform } from 'esbuild';
import { buildPage } from './build-page.js';
import { entryFiles } from './entry-files.js';
import { shareModules } from './share-modules.js';

const root = resolve(import.meta.dirname, '..');
const dist = join(root, 'dist');

// V8 compiles a `(function` at once, but parses an arrow twice. That is a tenth of a command's time.
const MODULE_START = /^\/\*{3}\/ \((\([\w, ]*\)) => \{$/gm;
const CHUNK_LOAD = /(?<=_require__\.e\((?:\/\* import\(\) \*\/ )?)\d+/g;

/** Webpack may write one chunk under several ids, and by chance decides which import gets which. */
function withoutTwins(sources) {
  const firstIds = new Map();
  const twins = new Map();
  for (const name of [...sources.keys()].sort()) {
    const [, id] = /^(\d+)\.index\.js$/.exec(name) ?? [];
    if (id === undefined) continue;
    const text = sources.get(name);
    const modules = text.slice(text.indexOf('export const modules'));
    if (firstIds.has(modules)) {
      twins.set(id, firstIds.get(modules));
      sources.delete(name);
    } else firstIds.set(modules, id);
  }
  return [...sources].map(([name, text]) => [
    name,
    text.replace(CHUNK_LOAD, (id) => twins.get(id) ?? id),
  ]);
}

async function build() {
  const { code, assets } = await ncc(join(root, 'src/index.ts'), {
    cache: false,
    quiet: true,
    transpileOnly: true,
    license: 'licenses.txt',
  });
  const files = new Map([...Object.entries(entryFiles), ...(await buildPage(root))]);
  const sources = Object.entries(assets).map(([name, { source }]) => [name, String(source)]);
  const chunks = withoutTwins(new Map([...sources, ['index.js', code]]));
  for (const [name, source] of shareModules(chunks)) {
    // ncc's own minifier skips lazily loaded chunks, which are most of the bundle.
    const text = source.replace(MODULE_START, '/***/ (function $1 {');
    const options = {
      minify: true,
      target: 'node20',
      legalComments: 'none',
      define: { __filename: 'import.meta.url' },
    };
    files.set(name, name.endsWith('.js') ? (await transform(text, options)).code : text);
  }
  return files;
}

function staleFiles(files) {
  const present = existsSync(dist) ? readdirSync(dist) : [];
  const committed = (name) =>
    present.includes(name) ? readFileSync(join(dist, name), 'utf8') : undefined;
  return [...new Set([...present, ...files.keys()])].filter(
    (name) => committed(name) !== files.get(name),
  );
}

const files = await build();
if (process.argv.includes('--check')) {
  const stale = staleFiles(files);
  if (stale.length > 0) {
    console.error(`dist/ is out of date (${stale.join(', ')}). Run 'npm run bundle' and commit.`);
    process.exitCode = 1;
  }
} else {
  rmSync(dist, { recursive: true, force: true });
  mkdirSync(dist);
  for (const [name, text] of files) {
    writeFileSync(join(dist, name), text, { mode: name === 'cli.js' ? 0o755 : 0o644 });
  }
}
