import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { randomFrom } from './crowd.js';

/** A document, then code with setup and checks, then a gate and a merge: every stage that a job has. */
const PROCESS = `
kinds: { story: design }
dispatch: [build]
max_failures: 100 # Kills may hit one step many times.
statuses:
  design:
    hat: arch_designer
    writes: ['knowledge/designs/{issue}.md']
    outcomes: { done: build }
  build:
    hat: dev_implementer
    code: write
    checks: true
    outcomes: { done: accept }
  accept:
    gate: { merges: true }
    outcomes: { approved: done, rejected: build, conflict: build }
`;

/** Each start writes a line that no other does, and says in the ledger how far it got. */
const agent = (ledger) => `
cat >/dev/null
run=$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')
log() { echo "$BOTMINTER_ISSUE $BOTMINTER_HAT $1 $run" >>'${ledger}'; }
if [ "$BOTMINTER_HAT" = arch_designer ]; then
  mkdir -p team-repo/knowledge/designs
  design=knowledge/designs/$BOTMINTER_ISSUE.md
  { cat set-aside/*/*/"$design" 2>/dev/null | sort -u; echo "$run"; } >"team-repo/$design"
else
  echo "$run" >>"code/app/story-$BOTMINTER_ISSUE.txt"
fi
log wrote
sleep 0.2
echo "$BOTMINTER_HAT was here." >.ralph/report.md
echo '{"topic":"outcome.done"}' >>"$RALPH_EVENTS_FILE"
log finished
`;

/** What the person says at the gate, each time that a story gets there. Some are left waiting. */
const verdictsOn = (number) =>
  [[], ['Rejected: once more'], ['Approved'], ['Approved']][number % 4].concat(
    number % 4 === 1 ? ['Approved'] : [],
  );

/** A job whose checks were killed this often is given up on purpose at the next kill. */
const LAST_RECHECK = 3;

const STAGES = ['lay out', 'run', 'take back', 'check', 'conclude', 'apply', 'merge'];

/**
 * Kills members over and over while they work through stories, and starts each again at once. Half
 * of the kills take the member's children too, as a power cut does; the rest leave them running.
 * Returns what went wrong, and how many jobs the kills met at each of STAGES.
 */
export async function runKillStorm({ kills, members = 3, slots = 2, isConfined, seed = 1 }) {
  const box = new Sandbox();
  const ledger = box.write('ledger/runs', '');
  // A killed member leaves the folder of its sandbox's sockets there.
  box.env.TMPDIR = dirname(box.write('tmp/.keep', ''));
  const names = Array.from({ length: members }, (_, index) => `dev-${index + 1}`);
  const team = await workingTeam(box, {
    members: names,
    process: PROCESS,
    project: { setup: ['true'], checks: ['sleep 0.1'] },
    config: { sandbox: isConfined ? { mode: 'required', write: [box.path('ledger')] } : 'off' },
    memberYml: { slots },
    cli: {
      backend: 'custom',
      command: '/bin/sh',
      args: [box.write('agent.sh', agent(ledger))],
      prompt_mode: 'stdin',
    },
  });
  // At a URL members race, as they do at a server.
  box.git('team', 'remote', 'set-url', 'origin', `file://${box.path('home.git')}`);

  const faults = [];
  const met = Object.fromEntries(STAGES.map((stage) => [stage, 0]));
  const person = new Person(box, team, faults);
  let [left, isOver] = [kills, false];

  async function harass(name, index) {
    const random = randomFrom((seed * 31 + index + 1) * 7919);
    while (!isOver) {
      const run = team.launch(name);
      const isRunning = () => !isOver && run.child.exitCode === null;
      const progress = () => `${JSON.stringify(savedJobs(box, name))}${run.stdout}`;
      // Counting steps of progress, not time, spreads the kills alike on a slow machine and a fast one.
      for (let steps = 2 + Math.floor(random() * 8); isRunning(); steps--) {
        const before = progress();
        while (isRunning() && progress() === before) await delay(10);
        if (steps > 0) continue;
        await delay(random() * 200);
        const isSpared = savedJobs(box, name).some(({ rechecks }) => rechecks >= LAST_RECHECK);
        if (left > 0 && !isSpared) break;
      }
      if (isOver) return;
      if (!isRunning()) {
        faults.push({ member: name, ended: run.stderr.slice(-500) });
        await delay(1000);
        continue;
      }
      left--;
      const children = random() < 0.5 ? descendants(run.child.pid) : [];
      for (const pid of [run.child.pid, ...children]) kill(pid);
      await new Promise((resolve) => run.child.once('exit', resolve));
      for (const stage of stagesOf(box, name)) met[stage]++;
    }
  }

  const harassers = names.map(harass);
  try {
    await person.work({ atOnce: members * slots + 2, goesOn: () => left > 0 });
  } finally {
    isOver = true;
    await Promise.all(harassers);
  }
  const runs = box
    .read(ledger)
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '))
    .map(([issue, hat, event, id]) => ({ issue: Number(issue), hat, event, id }));
  for (const number of person.stories.keys()) {
    const own = runs.filter(({ issue }) => issue === number);
    faults.push(...(await faultsOn(box, team, number, own)));
  }
  if (faults.length > 0 && process.env.KEEP_FAULTS) {
    execFileSync('cp', ['-a', box.dir, process.env.KEEP_FAULTS]);
  }
  await box.dispose();
  const count = (wanted) => runs.filter(({ event }) => event === wanted).length;
  return { faults, met, stories: person.stories.size, finished: count('finished') };
}

/** Files stories and decides at their gate, until each is merged or left waiting there. */
class Person {
  /** The verdicts given so far, by story. */
  stories = new Map();
  #active = new Set();

  constructor(box, team, faults) {
    Object.assign(this, { box, team, faults });
  }

  async work({ atOnce, goesOn }) {
    const { box, team, faults } = this;
    let movedAt = Date.now();
    const claims = () => box.git('home.git', 'for-each-ref', 'refs/botminter/claims');
    while (goesOn() || this.#active.size > 0 || claims() !== '') {
      while (goesOn() && this.#active.size < atOnce) {
        const number = await team.human.file({ kind: 'story', title: 'A story' });
        this.stories.set(number, 0);
        this.#active.add(number);
      }
      const { issues } = await team.board.scan();
      for (const number of this.#active) {
        const issue = issues.find((open) => open.number === number);
        if (await this.#attend(number, issue)) movedAt = Date.now();
      }
      if (Date.now() - movedAt > 480_000) {
        return void faults.push({ stuck: [...this.#active], claims: claims() });
      }
      await delay(500);
    }
  }

  async #attend(number, issue) {
    if (!issue) return this.#active.delete(number);
    const given = this.stories.get(number);
    const requests = issue.comments.filter(({ note }) => note?.type === 'request');
    if (issue.status !== 'accept' || requests.length <= given) return false;
    const verdict = verdictsOn(number)[given];
    if (verdict === undefined) return given === 0 && this.#active.delete(number);
    if (fileAt(this.box, 'app.git', 'main', `story-${number}.txt`) !== undefined) {
      this.faults.push({ number, mergedBefore: verdict });
    }
    await this.team.human.comment(number, verdict);
    this.stories.set(number, given + 1);
    return true;
  }
}

async function faultsOn(box, team, number, runs) {
  const issue = await team.board.issue(number);
  const verdicts = verdictsOn(number);
  const isMerged = verdicts.length > 0;
  const hats = [
    'arch_designer',
    'dev_implementer',
    ...verdicts.slice(1).map(() => 'dev_implementer'),
  ];
  const ids = (hat, event) =>
    runs.filter((run) => run.hat === hat && run.event === event).map(({ id }) => id);
  const lacks = (text = '', wanted) => wanted.filter((id) => !text.includes(id));
  const story = `story-${number}.txt`;
  const code = fileAt(box, 'app.git', isMerged ? 'main' : `botminter/issue-${number}`, story);
  const design = fileAt(box, 'home.git', 'main', `knowledge/designs/${number}.md`);
  const finished = runs.filter(({ event }) => event === 'finished');
  const found = {
    place: `${issue.state} ${issue.status}`,
    steps: issue.comments.flatMap(({ body }) => /^(\w+) was here\./.exec(body)?.[1] ?? []),
    verdicts: issue.comments.filter(({ note }) => !note).map(({ body }) => body),
    merges: box
      .git('app.git', 'log', '--format=%s', `--grep=^Merge issue ${number}:`, 'main')
      .split('\n')
      .filter(Boolean).length,
    namesMerge: issue.comments.some(({ note }) => note?.merged !== undefined),
    isOnMain: fileAt(box, 'app.git', 'main', story) !== undefined,
    lost: [
      ...lacks(code, ids('dev_implementer', 'wrote')),
      ...lacks(design + draftsOf(box, number), ids('arch_designer', 'wrote')),
    ],
    // An agent that is killed just after its outcome has not said that it finished.
    paidAgain: [...new Set(hats)].filter(
      (hat) => ids(hat, 'finished').length > hats.filter((worn) => worn === hat).length,
    ),
  };
  const wanted = {
    place: isMerged ? 'closed done' : 'open accept',
    steps: hats,
    verdicts,
    merges: isMerged ? 1 : 0,
    namesMerge: isMerged,
    isOnMain: isMerged,
    lost: [],
    paidAgain: [],
  };
  const wrong = Object.entries(found).filter(([key, it]) => !isDeepStrictEqual(it, wanted[key]));
  return wrong.length > 0 ? [{ number, ...Object.fromEntries(wrong), finished }] : [];
}

/** A draft stays with the member that was killed, if another has written the document. */
function draftsOf(box, number) {
  const script = `cat workspace-*/set-aside/issue-${number}-*/*/knowledge/designs/*.md; true`;
  return execFileSync('sh', ['-c', script], { cwd: box.dir, encoding: 'utf8', stdio: 'pipe' });
}

function fileAt(box, repo, branch, path) {
  try {
    return box.git(repo, 'show', `${branch}:${path}`);
  } catch {
    return undefined;
  }
}

function savedJobs(box, member) {
  const jobs = box.path(`workspace-${member}/.ralph/jobs`);
  return (box.exists(jobs) ? readdirSync(jobs) : []).flatMap((folder) => {
    try {
      const saved = JSON.parse(readFileSync(`${jobs}/${folder}/assignment.json`, 'utf8'));
      const done = ['started', 'ran', 'takenBack', 'ended'].filter((key) => saved[key]).length;
      const rechecks = saved.started?.rechecks;
      return [{ issue: saved.job.issue.number, stage: STAGES[done], rechecks }];
    } catch {
      return [];
    }
  });
}

/** The stage of each job that a dead member held. */
function stagesOf(box, member) {
  const saved = savedJobs(box, member);
  const format = '--format=%(objectname):claim.json';
  const files = box.git('home.git', 'for-each-ref', format, 'refs/botminter/claims');
  return files
    .split('\n')
    .filter(Boolean)
    .map((file) => JSON.parse(box.git('home.git', 'show', file)))
    .filter((claim) => claim.member === member)
    .map(({ issue, hat, outcome }) => {
      if (outcome) return 'apply';
      return hat ? (saved.find((job) => job.issue === issue)?.stage ?? 'lay out') : 'merge';
    });
}

function descendants(root) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const below = (parent) =>
    rows.filter(([, ppid]) => ppid === parent).flatMap(([pid]) => [pid, ...below(pid)]);
  return below(root);
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It had ended.
  }
}
