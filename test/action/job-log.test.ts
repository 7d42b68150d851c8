import { expect, jest, test } from '@jest/globals';
import * as fc from 'fast-check';
import { JobLog } from '../../src/action/job-log.js';
import { maskOf } from '../../src/support/mask.js';
import { obeyedCommands } from '../helpers/job.js';

function printedBy(use) {
  let printed = '';
  const write = jest
    .spyOn(process.stdout, 'write')
    .mockImplementation((text) => !!(printed += text));
  try {
    const log = new JobLog(maskOf({ GH_TOKEN: 'secret-token' }).text);
    use(log);
    log.close();
  } finally {
    write.mockRestore();
  }
  return printed;
}

test('whatever is printed, in whatever pieces, the runner obeys only our own commands', () => {
  const pieces = ['::add-mask::a', '##[error]b', '::stop-commands::c', '::c::', '\n', '\r', ' '];
  const text = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(''));
  const calls = fc.array(fc.tuple(fc.constantFrom('info', 'output', 'warn'), text));
  fc.assert(
    fc.property(calls, (made) => {
      const printed = printedBy((log) => made.forEach(([method, said]) => log[method](said)));
      // The last line shows that no fence was left standing.
      expect(obeyedCommands(`${printed}::debug::after`).map(({ name }) => name)).toEqual([
        ...made.filter(([method]) => method === 'warn').map(() => 'warning'),
        'debug',
      ]);
    }),
    { seed: 3, numRuns: 200 },
  );
});

test('a secret is masked even if it arrives in two chunks', () => {
  const printed = printedBy((log) =>
    ['it is secret-', 'token\nand no more'].map((c) => log.output(c)),
  );
  expect(printed).toContain('it is ***\nand no more\n');
});
