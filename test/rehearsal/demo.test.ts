import { expect, test } from '@jest/globals';
import { Sandbox } from '../helpers/sandbox.js';

test('the demo shows a member noticing an issue, and an epic reaching merged code', async () => {
  const box = new Sandbox();
  const { code, stdout, stderr } = await box.run(['demo', 'my tour']);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(
    /no work found[^]*#1 Add a dark mode[^]*The log is valid[^]*scripted[^]*Rejected[^]*"Hello, world" before, "Hello, Earth" after[^]*po:accept → done[^]*What to try next/,
  );
  expect(box.git('my tour/epic/projects/greeter', 'log', '--format=%s')).toMatch(
    /^Merge issue 1: /,
  );
  const [, dir, command] = /\$ cd '(.*)'\n +\$ (.* console)\n$/.exec(stdout);
  const offered = await box.spawn('sh', ['-c', `${command} --export ../out`], { cwd: dir }).done;
  expect(offered.stdout).toMatch(/^Wrote [1-9] issues and \d+ runs/);
  expect((await box.run(['demo', 'my tour'])).stderr).toContain('is not empty');
});
