import { describe, expect, test } from '@jest/globals';
import { Git } from '../../src/support/git/git.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { Sandbox } from '../helpers/sandbox.js';

async function homeWithClones(isRemote, count, scheme = '') {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'team');
  box.commit('team', { 'count.txt': '0' });
  box.git('team', 'config', 'receive.denyCurrentBranch', 'updateInstead');
  box.git('.', 'clone', '-q', '--bare', 'team', 'remote.git');
  const dir = box.path(isRemote ? 'remote.git' : 'team');
  const home = { url: scheme + dir, branch: 'main', isRemote };
  const clones = [];
  for (let index = 0; index < count; index++) {
    box.git('.', 'init', '-q', `member-${index}`);
    clones.push(await HomeClone.open(box.context(), { dir: box.path(`member-${index}`), home }));
  }
  return { box, dir, home, clones };
}

const increment = (clone, index = 0) =>
  clone.commit(async (head) => {
    const count = Number(await clone.objects.readText(head, 'count.txt'));
    return { message: `Count ${index}`, files: new Map([['count.txt', String(count + 1)]]) };
  });

describe.each([
  ['a remote', true, 'file://'],
  ['a bare repo on this machine', true, ''],
  ['a folder', false, ''],
])('a home that is %s', (_, isRemote, scheme) => {
  test('racing commits all land', async () => {
    const { box, dir, clones } = await homeWithClones(isRemote, 3, scheme);
    await Promise.all(clones.map(increment));
    expect(box.git(dir, 'show', 'main:count.txt')).toBe('3');
    expect(box.git('team', 'status', '--porcelain')).toBe('');
  });

  test('one of several swaps of a ref wins', async () => {
    const { clones } = await homeWithClones(isRemote, 2, scheme);
    const ref = 'refs/botminter/test';
    const won = await Promise.all(
      clones.map(async (clone, index) => {
        const files = new Map([['a "b".txt', `é${index}`]]);
        return clone.swapRef(
          ref,
          undefined,
          await clone.objects.write(undefined, { message: 'x', files }),
        );
      }),
    );
    expect(won.filter(Boolean)).toHaveLength(1);
    const loser = clones[won.indexOf(false)];
    const held = (await loser.listRefs('refs/botminter/*')).get(ref);
    await loser.fetch([held]);
    expect(await loser.objects.readText(held, 'a "b".txt')).toBe(`é${won.indexOf(true)}`);
    expect(await loser.objects.readText(held, 'missing')).toBeUndefined();
    expect(await loser.swapRef(ref, held, undefined)).toBe(true);
    expect((await loser.listRefs(ref)).size).toBe(0);
  });
});

test('a dirty checkout refuses a commit and keeps its edit', async () => {
  const { box, clones } = await homeWithClones(false, 1);
  box.write('team/count.txt', 'mine');
  await expect(increment(clones[0])).rejects.toThrow(
    /it has uncommitted changes\. Commit or stash/,
  );
  expect(box.read('team/count.txt')).toBe('mine');
});

test("tidying keeps the home's newest commit, also where the clone made it itself", async () => {
  const { box, home } = await homeWithClones(true, 0);
  const clock = { now: () => Date.now() + 24 * 60 * 60_000 };
  const clone = await HomeClone.open(box.context({ clock }), { dir: box.path('team'), home });
  await increment(clone);
  await clone.tidy();
  expect(await clone.objects.readText(await clone.refresh(), 'count.txt')).toBe('1');
});

test('commands that share a clone all read a home that has moved', async () => {
  const { box, home, clones } = await homeWithClones(true, 1);
  const open = () => HomeClone.open(box.context(), { dir: box.path('team'), home });
  const readers = [await open(), await open(), await open(), await open()];
  for (let round = 0; round < 4; round++) {
    const head = await increment(clones[0]);
    expect(await Promise.all(readers.map((each) => each.refresh()))).toEqual(Array(4).fill(head));
  }
});

test('a lock left in the clone by a killed git clears itself', async () => {
  const { box, clones } = await homeWithClones(true, 1);
  box.write('member-0/.git/botminter/home.git/refs/heads/home.lock', '');
  expect(await clones[0].refresh()).toBe(box.git('team', 'rev-parse', 'HEAD'));
});

test('git commits without an identity, and says when it is missing itself', async () => {
  const box = new Sandbox();
  box.write('home/.gitconfig', '');
  const git = new Git(box.context(), box.dir);
  await git.run(['init', '--quiet']);
  await git.run(['commit', '--allow-empty', '-m', 'First']);
  expect(await git.run(['log', '--format=%an'])).toBe('botminter');
  const without = new Git(box.context({ env: { PATH: box.path('nowhere') } }), box.dir);
  await expect(without.run(['status'])).rejects.toThrow(/git was not found/);
});
