// V8 optimises code for a long life, which a test's process does not have. That took a tenth of its
// time. Code that is really hot is still optimised. The flags are those of Node 20.
const FLAGS = [
  '--ticks-before-optimization=60',
  '--max-bytecode-size-for-early-opt=0',
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
  '--no-parallel-scavenge',
  '--semi-space-growth-factor=16',
];

if (process.versions.node.startsWith('20.')) {
  // Once a flag has changed, Node compiles its own modules from their source.
  const used = 'child_process crypto fs/promises http net os readline timers/promises tty zlib';
  for (const name of used.split(' ')) require(name);
  require('node:v8').setFlagsFromString(FLAGS.join(' '));
}
