import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { confinedTeam, USERS } from '../../helpers/confined.js';
import { CLI, Sandbox, waitFor } from '../../helpers/sandbox.js';

const sandbox = { memory_mb: 300, tmp_mb: 20, disk_mb: 20 };
const fill = (file, mb) => `head -c ${mb}000000 /dev/zero >${file}`;
const fillWithSmall = (dir) =>
  `mkdir -p ${dir}; for n in $(seq 30); do ${fill(`${dir}/$n.o`, 1)}; done`;

/** The files of those kinds that are left anywhere in the box. */
const litter = (box) =>
  execFileSync('find', [box.dir, '-name', '*.o', '-o', '-name', '*.bin'], { encoding: 'utf8' });

async function limitedTeam(box, options) {
  const team = await confinedTeam(box, { sandbox, ...options });
  box.commit('app', { '.gitignore': 'node_modules\n*.bin\n' });
  box.git('app', 'push', '-q', '../app.git', 'main');
  await team.human.file({ kind: 'story', title: 'Work' });
  return team;
}

test.each(USERS)(
  'as %s, a hat that passes a limit fails by that key, its work is kept, and its space is freed',
  async (user) => {
    const box = new Sandbox();
    const team = await limitedTeam(box, { user });
    // It takes both processes and /dev/shm to pass the limit. The last try ends before it can be killed.
    const hold = `node -e 'globalThis.held = Buffer.alloc(100e6, 1); setTimeout(() => {}, 60000)'`;
    team.agent(`cd code/app; echo try >>work.txt
      case $(wc -l <work.txt) in
        1) ${fill('/dev/shm/big', 130)}; ${hold} & ${hold} ;;
        2) ${fill('/tmp/big.bin', 30)}; sleep 60 ;;
        3) emit done; ${fill('$HOME/big.bin', 5)}; ${fill('../../big.bin', 5)}; ${fillWithSmall('node_modules')}; exit ;;
      esac; echo survived`);
    await team.once();

    const { status, comments } = await team.board.issue(1);
    expect(comments.flatMap(({ body }) => /more than.*raise (\S+)/.exec(body)?.[1] ?? [])).toEqual(
      ['memory_mb', 'tmp_mb', 'disk_mb'].map((key) => `sandbox.${key}`),
    );
    expect(comments.at(-1).body).toMatch(/Deleted to make room: `big\.bin`/);
    expect([status, litter(box)]).toEqual(['error', '']);
    expect(team.records().map(({ log }) => log)).not.toContainEqual(
      expect.stringContaining('survived'),
    );
    expect(box.git('app.git', 'show', 'botminter/issue-1:work.txt')).toBe('try\ntry\ntry');
  },
);

test('a check that passes a limit fails, and neither reserved memory nor older files count', async () => {
  const box = new Sandbox();
  const project = {
    setup: ['a', 'b'].map((name) => `mkdir -p node_modules; ${fill(`node_modules/${name}`, 15)}`),
    checks: [`[ ! -e greedy ] || { ${fillWithSmall('node_modules')}; }`],
  };
  const team = await limitedTeam(box, { project });
  team.agent(`cd code/app; if [ ! -e greedy ]; then touch greedy; else mv greedy modest
    node -e 'globalThis.held = new ArrayBuffer(2e9); setTimeout(() => {}, 1500)'; fi; emit done`);
  await team.once();

  const { status, comments } = await team.board.issue(1);
  expect(comments.filter(({ body }) => body.includes('Processing failed'))).toMatchObject([
    { body: expect.stringMatching(/The check .* wrote more than 20 MB .* raise sandbox\.disk_mb/) },
  ]);
  expect([status, litter(box)]).toEqual(['accept', '']);
});

test('what a killed run had in /tmp is removed at the next start', async () => {
  const box = new Sandbox();
  const team = await limitedTeam(box);
  team.agent('touch /tmp/left.bin ready; sleep 60');
  const member = box.start(['launch', 'dev-1', '--once'], { cwd: 'team' });
  await waitFor('the agent', () => box.exists('.workspace-dev-1.job-1/ready'));
  member.child.kill('SIGKILL');
  await member.done;
  expect(litter(box)).toContain('left.bin');

  // So no later run in that folder removes it.
  await team.human.close(1);
  await team.once();
  expect(litter(box)).toBe('');
});

test('a hat whose small ignored files fill the disk fails, and its work is kept', async () => {
  const box = new Sandbox();
  const team = await limitedTeam(box, { sandbox: 'auto' });
  team.agent(`cd code/app; if [ ! -e work.txt ]; then seq 500000 >work.txt; mkdir node_modules
    split -b 1000000 /dev/zero node_modules/; fi; emit done`);
  const disk = ['--size', '107000000', '--tmpfs', box.path('.workspace-dev-1.job-1')];
  const launch = [process.execPath, CLI, 'launch', 'dev-1', '--once'];
  await box.spawn('bwrap', ['--dev-bind', '/', '/', ...disk, ...launch], { cwd: 'team' }).done;

  const { status, comments } = await team.board.issue(1);
  expect(comments.filter(({ body }) => body.includes('Processing failed'))).toMatchObject([
    { body: expect.stringMatching(/filled the disk.*disk_mb.*room: `code\/app\/node_modules/) },
  ]);
  expect(status).toBe('accept');
  expect(box.git('app.git', 'cat-file', '-s', 'botminter/issue-1:work.txt')).toBe('3388895');
});
