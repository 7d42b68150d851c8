import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { handBack } from '../../src/project/hand-back.js';
import { filesOfSetup } from '../../src/project/ignored-work.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from './project.js';

test('of the files that a project ignores, only those that a hat wrote by hand are kept', async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  const ignores =
    'lib/ build/ dist/ node_modules/ __pycache__/ env/ many/ made/ *.log *.png .env *.json';
  box.commit('app', { '.gitignore': ignores.replaceAll(' ', '\n'), 'src/api/index.ts': '1' });
  const repo = projectRepo(box, box.path('app'));
  const { main } = await repo.branches();
  await repo.fetch(main);
  const from = { start: { ...main, branch: 'botminter/issue-1' }, base: main };
  const checkout = checkoutOf(box, repo);
  await checkout.layOut(from);
  box.write('job/app/made/by-setup.py', 'x');
  box.write('job/app/.env.setup', 'x');
  await checkout.markReady(await filesOfSetup(checkout, await checkout.untracked()));

  const many = Array.from({ length: 51 }, (_, n) => `src/ui/lib/w${n}.py`).sort();
  const byHand = [
    'build/release.sh',
    'icon.png',
    'src/build/plan.py',
    'src/fixture.json',
    'src/lib/util.py',
    ...many,
  ];
  const byTools = [
    ...['lib/api/index.js', 'lib/api/index.d.ts', 'dist/app.js', 'build/notes.txt', 'run.log'],
    ...['node_modules/a/lib/a.js', 'src/lib/__pycache__/util.txt', 'env/pyvenv.cfg', 'env/a.py'],
    ...['.env', 'made/by-setup.py', ...Array.from({ length: 51 }, (_, n) => `many/${n}.py`)],
  ];
  const script = `sleep 0.05; printf '\\0' >a.json; echo '// @generated' >b.json; ln -s ../../state c.json
    for file; do mkdir -p $(dirname $file); echo text >$file; done
    printf '\\0' | tee icon.png >shot.png; echo A=1 >.env.test; echo build/release.sh icon.png ui.lib.w7 >use`;
  execFileSync('sh', ['-ec', script, 'sh', ...byHand, ...byTools], { cwd: checkout.dir });

  const { commit, ignored, envFiles } = await handBack(repo, checkout, from, 'Work');
  expect([envFiles, ignored.paths.sort()]).toEqual([['.env.test'], byHand]);
  const kept = box.git(repo.git.dir, 'diff', '--name-only', commit, ignored.commit);
  expect(kept.split('\n')).toEqual(byHand);
});
