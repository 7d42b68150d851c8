import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Rig } from '../job/rig.js';

const KEY = 'sk-dummy-0123456789abcdef';
const env = { GITHUB_ACTIONS: 'true', MODEL_API_KEY: KEY };

test('of work with a secret, all but the secret leaves a runner, and the issue says so', async () => {
  const rig = new Rig({ env });
  await rig.file('story', 'build');
  await rig.member().work({
    'code/app/a.txt': 'a',
    'code/app/config.js': `key = '${KEY}'`,
    'code/app/key.bin': `\0${KEY}`,
  });
  const [, kept] = /(botminter\/rescued\/[\w-]+).*secret in config.js, without key.bin/.exec(
    await rig.lastComment(1),
  );
  expect([rig.show(`${kept}:a.txt`), rig.show(`${kept}:config.js`)]).toEqual(['a', "key = '***'"]);
  expect(rig.box.git('app.git', 'log', '--all', '--patch', '--text')).not.toContain(KEY);
});

test('of refused work, the next runner gets the Git LFS files, and all else but what is too large', async () => {
  const rig = new Rig({ env, project: { max_change_mb: 100 } });
  const { box } = rig;
  rig.push('app', { '.gitattributes': '*.bin filter=lfs -text\n' });
  await rig.file('story', 'build');
  const hook = box.write('app.git/hooks/update', '#!/bin/sh\necho Too big; exit 1', 0o755);
  const [first, second] = [rig.member('dev-1'), rig.member('dev-2')];
  await first.begin();
  await first.end(
    'cd code/app; printf small >small.bin; echo a >a; truncate -s 51M huge.bin; emit done',
  );
  const [, kept] = /(botminter\/rescued\/[\w-]+).*without huge.bin, which is lost/.exec(
    await rig.lastComment(1),
  );
  rmSync(box.path('app.git/lfs'), { recursive: true, force: true });
  rmSync(hook);
  await second.begin();
  await second.end(`git -C code/app merge ${kept}; emit done`);
  const [, id] = /sha256:(\w+)/.exec(rig.show('botminter/issue-1:small.bin'));
  const stored = `app.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;
  expect([rig.show('botminter/issue-1:a'), box.read(stored)]).toEqual(['a', 'small']);
});
