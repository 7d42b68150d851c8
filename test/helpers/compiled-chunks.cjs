// Node 20 compiles a module anew in each process. This keeps what V8 has made of the bundle's
// chunks, by their content, for the next process of a test. A command that a test starts through a
// shell, a shim or a workflow loads them as a user's does.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const FOLDER = join(__dirname, '../../node_modules/.cache/compiled-chunks');
/** Each command uses other functions of a chunk, and V8 compiles only those. */
const COMMAND = process.env.INPUT_COMMAND ?? process.argv[2] ?? '';

const chunks = (globalThis[Symbol.for('chunks')] = new Map());
const unsaved = new Map();

function compile(source, filename) {
  const file = join(FOLDER, createHash('sha1').update(COMMAND).update(source).digest('hex'));
  const cachedData = fs.existsSync(file) ? fs.readFileSync(file) : undefined;
  const body = source.toString().slice('export '.length);
  const text = `'use strict';(function(){${body}\nreturn { ids, modules };})()`;
  const script = new Script(text, { filename, cachedData });
  if (script.cachedDataRejected !== false) unsaved.set(file, script);
  return script.runInThisContext();
}

// Node reads each module that it imports with this function.
const { readFile } = fs.promises;
fs.promises.readFile = function (url, ...more) {
  if (!(url instanceof URL) || !/\/\d+\.index\.js$/.test(url.href)) return readFile(url, ...more);
  const source = fs.readFileSync(url);
  const isPlain = source.indexOf('export const id=') === 0 && !source.includes('import.meta');
  if (!isPlain) return Promise.resolve(source);
  chunks.set(url.href, compile(source, url.href));
  const stub = `export const { ids, modules } = globalThis[Symbol.for('chunks')].get(import.meta.url);`;
  return Promise.resolve(Buffer.from(stub));
};

process.on('exit', (code) => {
  if (code !== 0 || unsaved.size === 0) return;
  fs.mkdirSync(FOLDER, { recursive: true });
  for (const [file, script] of unsaved) {
    fs.writeFileSync(`${file}.${process.pid}`, script.createCachedData());
    fs.renameSync(`${file}.${process.pid}`, file);
  }
});
