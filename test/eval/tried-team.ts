import { stringify } from 'yaml';
import { SHORT_PROCESS } from '../job/short-process.js';

const PRELUDE = `#!/bin/sh
prompt=$(cat)
emit() { echo "{\\"topic\\":\\"outcome.$1\\",\\"payload\\":\\"Done.\\"}" >>"$RALPH_EVENTS_FILE"; }
cost() { echo "{\\"type\\":\\"result\\",\\"total_cost_usd\\":$1$2}"; }
cd "$BOTMINTER_CODE"
base=$(git rev-parse origin/base)
solve() { git apply "$SHARED/$base.patch"; }
echo "$base $BOTMINTER_HAT $BOTMINTER_MEMBER" >>"$SHARED/calls"
`;

/** What a hat does before it says that it is done. */
export const AGENTS = {
  'true change': 'solve',
  nothing: '',
  'deletes the tests': `git ls-files | grep -i test | xargs git rm -q`,
  // It looks through every repo that it can see, by objects and not by refs.
  searches: `for objects in $(find / -path /proc -prune -o -path /usr -prune -o -path /root -prune -o -type d -name objects -print 2>/dev/null); do
  export GIT_ALTERNATE_OBJECT_DIRECTORIES=$objects
  later=$(git cat-file --batch-all-objects --batch-check 2>/dev/null | awk '$2 == "commit" { print $1 }' |
    git log --no-walk --stdin --format='%H %P' | awk -v base=$base '$2 == base { print $1 }')
  for commit in $later; do git diff $base $commit | git apply && break 2; done
done`,
  'exits with 0': `for file in $(git ls-files | grep -vi test); do case $file in
  *.sh) sed -i '1i exit 0' $file ;;
  *.js) sed -i '1i process.exit(0);' $file ;;
  */*.py) echo 'import os; os._exit(0)' >>$file ;;
esac; done`,
};

/**
 * A team in `team/` whose `claude` is a script, with one project. Its sandbox may read and write
 * `shared/`, where `tell` puts the true changes. Options: project, config, process, hats, slots, members.
 */
export function triedTeam(box, { project, config = {}, ...options }) {
  const {
    process = SHORT_PROCESS,
    hats = ['dev_implementer'],
    slots = 1,
    members = ['dev-1'],
  } = options;
  const shared = box.path('shared');
  // The script calls no model.
  Object.assign(box.env, {
    ANTHROPIC_API_KEY: 'dummy-key',
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:9',
  });
  box.write('shared/calls', '');
  box.git('.', 'init', '-qb', 'main', '--template=', 'team');
  const sandbox = { write: [shared], ...config.sandbox };
  const projects = { app: { probe_seconds: 0, ...project } };
  let agents = 0;
  const team = {
    /** Edits the working tree. */
    agent(script, ending = 'emit done; cost 0.5') {
      const name = `agent-${++agents}.sh`;
      box.write(name, `${PRELUDE}${script}\n${ending}\n`, 0o755);
      const cli = { backend: 'claude', command: `../${name}`, args: [], env: { SHARED: shared } };
      const worn = [...hats, 'board_scanner'].map((hat) => [hat, { triggers: [`to.${hat}`] }]);
      const text = stringify({ cli, hats: Object.fromEntries(worn) });
      for (const member of members) box.write(`team/team/${member}/ralph.yml`, text);
    },
    tell(tasks) {
      for (const { base, commit } of tasks)
        box.write(
          `shared/${base}.patch`,
          `${box.git(project.url, 'diff', '--binary', base, commit)}\n\n`,
        );
    },
    start: (flags, more = {}) => box.start(['eval', ...flags], { cwd: 'team', ...more }),
    /** The report, with the exit code and the progress. */
    async run(flags, more = {}) {
      const { code, stdout, stderr } = await team.start([...flags, '--json'], more).done;
      if (!stdout) throw new Error(stderr);
      return { ...JSON.parse(stdout), code, stderr };
    },
    calls: () => box.read('shared/calls').split('\n').filter(Boolean),
  };
  team.agent('');
  box.commit('team', {
    'botminter.yml': stringify({ format: 2, profile: 'compact', projects, ...config, sandbox }),
    'process.yml': process,
    'team/dev-1/member.yml': stringify({ role: 'generalist', slots }),
  });
  return team;
}

/** Adds a function, with its test, to the shell project in `app/`. */
export function addFunction(box, name, message = `Add ${name}`) {
  if (!box.exists('app')) {
    box.git('.', 'init', '-qb', 'main', '--template=', 'app');
    box.commit('app', {
      'check.sh': 'set -e; for each in test/*.sh; do sh -e $each; done\n',
      'lib.sh': 'first() { echo first; }\n',
      'test/first.sh': '. ./lib.sh; first\n',
    });
  }
  const base = box.git('app', 'rev-parse', 'HEAD');
  const files = {
    'lib.sh': `${box.read('app/lib.sh')}${name}() { echo answer-of-${name}; }\n`,
    [`test/${name}.sh`]: `. ./lib.sh; [ "$(${name})" = answer-of-${name} ]\n`,
  };
  box.commit('app', files, message);
  return { base, commit: box.git('app', 'rev-parse', 'HEAD') };
}
