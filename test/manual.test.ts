import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { validate } from '../src/validate/validate.js';
import { CLI, ROOT, Sandbox } from './helpers/sandbox.js';
import { mintTeam } from './helpers/team.js';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((name) => `docs/${name}`),
].filter((page) => page.endsWith('.md'));
const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocksOf = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(
    ([, block]) => block,
  );

// Stands in for Claude Code: it writes the code when that is its hat's job, and reports success.
const AGENT = `#!/bin/sh
cat >/dev/null
case $BOTMINTER_HAT in
  dev_implementer) echo 'echo Hello' >greet.sh; outcome=done ;;
  qe_test_designer) outcome=done ;;
  *) outcome=approved ;;
esac
ralph emit "outcome.$outcome" "All is well." >/dev/null
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done.","total_cost_usd":0.01}'
`;

test('the getting-started commands take a story to merged code', async () => {
  const box = new Sandbox();
  box.write('bin/botminter', `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`, 0o755);
  box.write('bin/claude', AGENT, 0o755);
  const env = { PATH: `${box.path('bin')}:${box.env.PATH}`, ANTHROPIC_API_KEY: 'dummy-key' };
  // As the page says for macOS, so that this needs no bubblewrap.
  const script = blocksOf('docs/getting-started.md', 'sh')
    .join('')
    .replace('botminter init', '$& --sandbox=off');
  const { code, stdout, stderr } = await box.spawn('sh', ['-ec', script], { env }).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(
    /Waiting for a human\n +#1 +Add a greeting script[^]*\$0\.04 today[^]*\+echo Hello/,
  );
  expect(box.read('shop/greet.sh')).toBe('echo Hello\n');
});

test('the upgrade commands bring a team and a workspace of release 1.1.0 up to date', async () => {
  const box = new Sandbox();
  box.write('bin/botminter', `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`, 0o755);
  box.write('bin/claude', AGENT, 0o755);
  execFileSync('tar', ['-xzf', join(ROOT, 'test/release/1.1.0.tar.gz'), '-C', box.path('bin')]);
  const released = `'${process.execPath}' '${box.path('bin/dist/cli.js')}'`;
  const script = [
    `${released} init --repo=team --profile=compact`,
    'cd team',
    `${released} add-member generalist`,
    `${released} create-workspace generalist`,
    ...blocksOf('docs/reference/upgrade.md', 'sh'),
  ].join('\n');
  const env = { PATH: `${box.path('bin')}:${box.env.PATH}`, ANTHROPIC_API_KEY: 'dummy-key' };
  const { code, stdout } = await box.spawn('sh', ['-ec', script], { env }).done;
  expect({ code, stdout }).toEqual({
    code: 0,
    stdout: expect.stringMatching(/Upgraded to[^]*Valid: no findings[^]*nothing left to do/),
  });
  expect(box.read('workspace-generalist/team-repo/.botminter/VERSION')).toBe(
    await box.ok(['--version']),
  );
});

test("the manual's custom command takes a story to its gate", async () => {
  const box = new Sandbox();
  const { ctx } = await mintTeam(box, {
    profile: 'compact',
    members: ['generalist'],
    pinned: false,
  });
  const loop = 'team/generalist/ralph.yml';
  const cli = parse(blocksOf('docs/reference/backends.md', 'yaml').at(-1));
  box.write(
    'team/team/generalist/agent.sh',
    blocksOf('docs/reference/backends.md', 'sh')[0],
    0o755,
  );
  box.commit('team', { [loop]: stringify({ ...parse(box.read(`team/${loop}`)), ...cli }) });
  const model = `#!/bin/sh
prompt=$(cat)
echo "Seen by $BOTMINTER_HAT"
case $prompt in *outcome.approved*) echo approved ;; *Greet*) echo done ;; esac`;
  box.write('bin/my-model', model, 0o755);
  const options = { cwd: ctx.cwd, env: { PATH: `${box.path('bin')}:${box.env.PATH}` } };
  await box.ok(['board', 'create', '--title', 'Greet', '--kind', 'story'], options);
  await box.ok(['launch', 'generalist', '--once'], options);
  expect(await box.ok(['board', 'show', '1'], options)).toMatch(
    /Seen by dev_implementer[^]*Review requested: po:accept/,
  );
});

/** The file that an example is, or is a part of. Workflows and scenarios are run by other tests. */
function fileOf(example) {
  const has = (...keys) => keys.some((key) => key in example);
  if (has('jobs', 'iterations', 'statuses')) return undefined;
  if (has('role')) return ['member.yml', example];
  if (has('format', 'board', 'sandbox', 'prices', 'projects', 'auto_approve'))
    return ['botminter.yml', { format: 2, profile: 'compact', ...example }];
  return ['ralph.yml', example];
}

test("the manual's YAML examples are valid, with no unknown key", async () => {
  const box = new Sandbox();
  const paths = PAGES.flatMap((page) =>
    blocksOf(page, 'yaml').flatMap((block, index) => {
      const [name, content] = fileOf(parse(block)) ?? [];
      return name ? [box.write(`${page}-${index}/${name}`, JSON.stringify(content))] : [];
    }),
  );
  const { files, findings } = await validate(box.context(), {
    paths,
    strict: true,
    members: false,
  });
  expect(files).toBeGreaterThan(8);
  // An excerpt leaves out the hats that take its events.
  expect(findings.filter(({ message }) => !message.includes('No hat takes'))).toEqual([]);
});

test("the README's workflow is the one that runs under act", () => {
  expect(blocksOf('README.md', 'yaml')).toEqual([blocksOf('docs/reference/actions.md', 'yaml')[0]]);
});

test('the README leads to every page of the guide, and the index to every page of the reference', () => {
  const index = 'docs/reference/README.md';
  const isListed = (page) =>
    page.startsWith('docs/reference/') && page !== index
      ? textOf(index).includes(`](${page.replace('docs/reference/', '')})`)
      : textOf('README.md').split('\n## Manual\n')[1].includes(`](${page})`);
  expect(PAGES.filter((page) => !isListed(page))).toEqual(['README.md']);
});

test('the generated lists of inputs, commands and keys are current', async () => {
  const args = ['--import', 'tsx', 'scripts/write-reference.ts', '--check'];
  const result = await new Sandbox().spawn(process.execPath, args, { cwd: ROOT }).done;
  expect(result).toMatchObject({ code: 0, stderr: '' });
});

test('every link in the manual leads to a page and a heading', () => {
  const anchorsOf = (page) =>
    [...textOf(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(
      ([link, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        const isThere =
          existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
        return isThere ? [] : [`${page}: ${link}`];
      },
    ),
  );
  expect(broken).toEqual([]);
});
