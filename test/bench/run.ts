// Runs every *.bench.ts here, or those whose name contains an argument. Each exports one function
// that returns rows of { name, measured, mark, met }.
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { disposeSandboxes } from '../helpers/sandbox.js';

const wanted = process.argv.slice(2);
const files = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.bench.ts'))
  .filter((file) => wanted.length === 0 || wanted.some((name) => file.includes(name)));

const memory = Math.round(totalmem() / 2 ** 30);
console.log(`${cpus().length} × ${cpus()[0].model}, ${memory} GiB, Node ${process.version}`);
for (const file of files) {
  console.log(`\n${file.replace('.bench.ts', '')}`);
  try {
    const { default: bench } = await import(`./${file}`);
    for (const { name, measured, mark, met } of await bench()) {
      const verdict = mark === undefined ? '    ' : met ? 'met ' : 'MISS';
      console.log(`  ${verdict}  ${name}: ${measured}${mark ? ` (mark: ${mark})` : ''}`);
    }
  } finally {
    await disposeSandboxes();
  }
}
