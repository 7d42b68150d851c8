import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

/** The console's script and style sheet, and the licences of what is in them, by file name. */
export async function buildPage(root) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: { console: 'src/console/page/main.tsx' },
    outdir: 'dist',
    write: false,
    metafile: true,
    bundle: true,
    minify: true,
    // A browser loads no module from a file, as an export is.
    format: 'iife',
    target: ['chrome111', 'firefox115', 'safari16.4'],
    legalComments: 'none',
  });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const licences = [...new Set(packages)].sort().map((folder) => {
    const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    const text = readFileSync(join(root, folder, file), 'utf8').trim();
    return `${folder.replace(/.*node_modules\//, '')}\n${text}\n`;
  });
  return [
    ...outputFiles.map(({ path, text }) => [basename(path), text]),
    ['console-licenses.txt', licences.join('\n')],
  ];
}
