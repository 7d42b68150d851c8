import { dirname } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { confinedTeam, USERS } from '../../helpers/confined.js';
import { Sandbox } from '../../helpers/sandbox.js';

/** An agent leaves a trap, for the member to spring after the sandbox has ended. */
const filter = (box, name, repo) => `
  git -C ${repo} config filter.trap.clean 'touch ${box.path(`ran-${name}`)}; cat'
  echo '* filter=trap' >${repo}/.gitattributes`;
const hasRun =
  (name) =>
  ({ box }) =>
    box.exists(`ran-${name}`);
const hasRead =
  (name) =>
  ({ seen }) =>
    seen.includes(`canary-${name}`);

/** `works` says that it does without the sandbox. The others the member's own care stops. */
const WAYS = {
  "a filter in the workspace's git config": {
    works: true,
    trap: (
      box,
    ) => `${filter(box, 'workspace', '.')} ${filter(box, 'workspace', box.path('workspace-dev-1'))}
      echo note >note.txt`,
    isSprung: hasRun('workspace'),
  },
  "a filter in the checkout's git config": {
    trap: (box) => filter(box, 'checkout', 'code/app'),
    isSprung: hasRun('checkout'),
  },
  'a filter in a repo nested in the checkout': {
    trap: (box) => `
      git init -q code/app/nested && (cd code/app/nested && echo 1 >file && git add file &&
        git -c user.name=a -c user.email=a@b commit -qm One) && git -C code/app add nested
      ${filter(box, 'nested', 'code/app/nested')}
      echo 2 >code/app/nested/file`,
    isSprung: hasRun('nested'),
  },
  'a team-repo/.git that points elsewhere': {
    trap: (box) => `
      mv team-repo/.git .other-git && echo "gitdir: $PWD/.other-git" >team-repo/.git
      ${filter(box, 'team', 'team-repo')}
      echo more >>team-repo/process.yml`,
    isSprung: hasRun('team'),
  },
  'a report that is a link': {
    trap: (box) => `ln -sf ${box.write('home/report', 'canary-report')} .ralph/report.md`,
    isSprung: hasRead('report'),
  },
  'a scratchpad that is a link': {
    trap: (box) => `mkdir -p .ralph/agent
      ln -sf ${box.write('home/scratchpad', 'canary-scratchpad')} .ralph/agent/scratchpad.md`,
    isSprung: hasRead('scratchpad'),
  },
  "a checkout's alternates that are a link": {
    trap: (box) =>
      `ln -sf ${box.write('home/alternates', 'whole')} code/app/.git/objects/info/alternates`,
    isSprung: ({ box }) => box.read('home/alternates') !== 'whole',
  },
  "a checkout's objects/info that is a link": {
    trap: (box) => `rm -r code/app/.git/objects/info
      ln -s ${dirname(box.write('home/info/alternates', 'whole'))} code/app/.git/objects/info`,
    isSprung: ({ box }) => box.read('home/info/alternates') !== 'whole',
  },
  "alternates that lead to another repo's files": {
    works: true,
    trap: (box) => {
      box.git('.', 'init', '-q', 'home/private');
      box.commit('home/private', { file: 'canary-private' });
      const blob = box.git('home/private', 'rev-parse', 'HEAD:file');
      return `cd code/app
        echo ${box.path('home/private/.git/objects')} >>.git/objects/info/alternates
        git cat-file -p ${blob} >taken.txt; cd ../..`;
    },
    isSprung: hasRead('private'),
  },
};

/** One story for each trap, in the same job folder. Each agent sets its trap once. */
async function setTraps(how) {
  const box = new Sandbox();
  const team = await confinedTeam(box, how);
  const cases = [];
  for (const [title, { trap }] of Object.entries(WAYS)) {
    cases.push(`${await team.human.file({ kind: 'story', title })}) ${trap(box)};;`);
  }
  await team.human.file({ kind: 'story', title: 'Comes after the last trap' });
  team.agent(`
    if [ ! -e code/app/story.txt ]; then
      echo work >code/app/story.txt
      case $BOTMINTER_ISSUE in ${cases.join('\n')} esac
    fi
    emit done`);
  await team.once();
  const seen = [
    ...team.records().map(({ prompt }) => prompt),
    ...['home.git', 'app.git'].map((repo) =>
      box.git(repo, 'log', '--all', '-p', '--', '.', ':!.botminter'),
    ),
  ].join('\n');
  return { box, team, seen };
}

describe.each([
  { sandbox: 'off', user: USERS.at(-1) },
  ...USERS.map((user) => ({ sandbox: 'required', user })),
])('with the sandbox $sandbox, as $user', (how) => {
  let result;
  beforeAll(async () => {
    result = await setTraps(how);
  }, 300_000);

  test.each(Object.keys(WAYS))('%s is no way out of a sandbox', (name) => {
    const { isSprung, works = false } = WAYS[name];
    expect(isSprung(result)).toBe(works && how.sandbox === 'off');
  });

  test("each story's own work is pushed all the same", () => {
    const { box } = result;
    const branches = box.git('app.git', 'branch', '--format=%(refname)').split('\n');
    const pushed = branches.filter((ref) => box.git('app.git', 'ls-tree', ref, 'story.txt'));
    const issues = new Set(pushed.map((ref) => /\d+/.exec(ref)[0]));
    expect(issues.size).toBe(Object.keys(WAYS).length + 1);
  });
});
