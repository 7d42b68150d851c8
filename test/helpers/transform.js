import { readFileSync } from 'node:fs';
import { buildSync, transformSync } from 'esbuild';

const VERSIONS = JSON.stringify(
  JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).devDependencies,
);

/** Strips types for Jest. A compiler in each worker would make every process that it starts dearer. */
export default {
  getCacheKey: (source, sourcefile) => VERSIONS + sourcefile + source,
  process: (source, sourcefile, { supportsStaticESM }) =>
    sourcefile.endsWith('.ts')
      ? transformSync(source, { loader: 'ts', target: 'es2022', sourcefile, sourcemap: true })
      : joined(sourcefile, supportsStaticESM ? 'esm' : 'cjs'),
};

/** A library and all that it imports, as one module. */
function joined(entry, format) {
  const options = { bundle: true, platform: 'node', format, minifyWhitespace: true, write: false };
  return { code: buildSync({ entryPoints: [entry], ...options }).outputFiles[0].text };
}
