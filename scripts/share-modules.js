// Webpack copies a module into each chunk that needs it, unless many can be shared at once, and ncc
// has no option for that. Those copies would be a third of the bundle.

const CHUNK = /^(\d+)\.index\.js$/;
const MODULES = /export const modules = \{\n([^]*)\n\};\s*$/;
const MODULE_START = /^(?=\/\*{3}\/ \d+:$)/m;
const LOAD = /(\w+_require__)\.e\((?:\/\* import\(\) \*\/ )?(\d+)\)/g;
/** Each further file takes time to load, so it must save this many bytes before they are minified. */
const WORTHWHILE = 30_000;
/** Above the ids that webpack gives. */
const FIRST_ID = 100_000;

/** Moves the modules that the same chunks have into a chunk of their own, which is loaded with those. */
export function shareModules(sources) {
  const chunks = new Map();
  const holders = new Map();
  for (const [name, text] of [...sources].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const [, id] = CHUNK.exec(name) ?? [];
    if (id === undefined) continue;
    const parts = MODULES.exec(text)[1].trim().split(MODULE_START);
    const modules = parts.map((part) => part.trimEnd().replace(/,$/, ''));
    chunks.set(id, { modules: new Set(modules), loads: [id] });
    for (const module of modules) holders.set(module, [...(holders.get(module) ?? []), id]);
  }
  const groups = new Map();
  for (const [module, ids] of holders)
    groups.set(ids.join(), [...(groups.get(ids.join()) ?? []), module]);

  const files = new Map(sources);
  const listOf = (modules) => `export const modules = {\n${[...modules].join(',\n')}\n};\n`;
  let next = FIRST_ID;
  for (const [key, modules] of groups) {
    const ids = key.split(',');
    if (modules.join().length * (ids.length - 1) < WORTHWHILE) continue;
    const id = next++;
    const head = `export const id = ${id};\nexport const ids = [${id}];\n`;
    files.set(`${id}.index.js`, head + listOf(modules));
    for (const chunk of ids.map((each) => chunks.get(each))) {
      chunk.loads.push(id);
      for (const module of modules) chunk.modules.delete(module);
    }
  }
  for (const [id, { modules }] of chunks) {
    const name = `${id}.index.js`;
    files.set(
      name,
      files.get(name).replace(MODULES, () => listOf(modules)),
    );
  }
  const withShared = (call, require, id) => {
    const { loads } = chunks.get(id);
    return loads.length > 1 ? `Promise.all([${loads.join()}].map(${require}.e))` : call;
  };
  return [...files].map(([name, text]) => [name, text.replace(LOAD, withShared)]);
}
