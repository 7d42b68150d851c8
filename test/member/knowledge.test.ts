import { symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { knowledgeParts } from '../../src/workspace/knowledge.js';
import { Sandbox } from '../helpers/sandbox.js';

const LAYERS = {
  team: 'team-repo',
  project: 'team-repo/projects/shop',
  member: '.',
  'member+project': 'projects/shop',
};

function workspace() {
  const box = new Sandbox();
  for (const [scope, dir] of Object.entries(LAYERS)) {
    box.write(`ws/${dir}/invariants/rule.md`, `# Rule\n\nObey the ${scope}.\n`);
    box.write(`ws/${dir}/knowledge/page.md`, `---\na: 1\n---\n# About the ${scope}\n\nDetails.\n`);
    box.write(`ws/${dir}/knowledge/.gitkeep`, '');
  }
  return box;
}

const allText = (parts) => parts.map((part) => part.text).join('\n');

test('invariants come whole and knowledge as an index, from the team to member+project', async () => {
  const parts = await knowledgeParts(workspace().path('ws'), 'shop');
  const scopes = Object.keys(LAYERS);
  expect(parts.map((part) => part.scope)).toEqual([...scopes, ...scopes]);
  expect(allText(parts).match(/(?<=Obey the ).*(?=\.)/g)).toEqual(scopes);
  expect(parts.slice(4).map((part) => part.text)).toEqual([
    '- team-repo/knowledge/page.md: About the team',
    '- team-repo/projects/shop/knowledge/page.md: About the project',
    '- knowledge/page.md: About the member',
    '- projects/shop/knowledge/page.md: About the member+project',
  ]);
});

test('work without a project gets the only project, and none of several', async () => {
  const box = workspace();
  expect(allText(await knowledgeParts(box.path('ws')))).toContain('Obey the project.');
  box.write('ws/team-repo/projects/blog/invariants/rule.md', 'Obey the blog.');
  expect(allText(await knowledgeParts(box.path('ws')))).not.toMatch(/Obey the (project|blog)/);
  expect(allText(await knowledgeParts(box.path('ws'), 'shop'))).not.toContain('blog');
});

test('no link is followed, to a file or to a folder', async () => {
  const box = new Sandbox();
  box.write('outside/private.md', 'PRIVATE');
  box.write('ws/invariants/own.md', 'Own rule');
  symlinkSync(box.path('outside/private.md'), box.path('ws/invariants/link.md'));
  symlinkSync(box.path('outside'), box.path('ws/knowledge'));
  expect(allText(await knowledgeParts(box.path('ws')))).toBe(
    '<invariant file="invariants/own.md">\nOwn rule\n</invariant>',
  );
});

test('pictures and huge files are named, not quoted, and a long index is cut', async () => {
  const box = new Sandbox();
  box.write('invariants/huge.md', 'x'.repeat(2 ** 20 + 1));
  box.write('knowledge/a/diagram.png', 'BINARY');
  for (let page = 0; page < 204; page++) box.write(`knowledge/page-${page}.md`, '');
  const [invariants, index] = await knowledgeParts(box.dir);
  expect(invariants.text).toContain('huge.md">\nRead this file.');
  expect(index.text).toMatch(/^- knowledge\/a\/diagram\.png\n[^]*\n\(5 more in knowledge\/\)$/);
});

test('a full folder crowds nothing else out of the index, and keeps its newest', async () => {
  const box = new Sandbox();
  const others = ['knowledge/testing.md', 'knowledge/guides/release.md'];
  for (const path of others) box.write(path, '');
  for (let epic = 1; epic <= 200; epic++) box.write(`knowledge/designs/epic-${epic}.md`, '');
  const [index] = await knowledgeParts(box.dir);
  const listed = index.text.split('\n').map((line) => line.slice(2));
  expect(listed).toEqual(expect.arrayContaining([...others, 'knowledge/designs/epic-200.md']));
  expect(listed).not.toContain('knowledge/designs/epic-1.md');
});
