import { transformSync } from 'esbuild';

/** Strips types for Jest. A compiler in each worker would make every process that it starts dearer. */
export default {
  process: (source, sourcefile) =>
    transformSync(source, { loader: 'ts', target: 'es2022', sourcefile, sourcemap: true }),
};
