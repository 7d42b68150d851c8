import * as z from 'zod';
import { CLOUD_VARIABLES } from '../../run/backend-table.js';
import {
  LOOP_CONFIG_FILE,
  MEMBER_CONFIG_FILE,
  PROCESS_FILE,
  TEAM_CONFIG_FILE,
} from '../../support/file-names.js';
import { checkYaml } from '../../support/yaml.js';
import { below, type FileSet, foldersOf, textOf } from '../file-set.js';
import { LESSONS_DIR } from '../lessons/lesson.js';

/** A default that a team of 1.x relies on, and that 2.0.0 has changed. */
export interface ChangedDefault {
  change: string;
  /** The YAML that brings the old behaviour back, and the files to put it in. With no files, it is a step to take. */
  line: string;
  files: string[];
}

type Keys = Record<string, unknown>;

/** These held only a placeholder in 1.x too. */
const KEYLESS_BACKENDS = ['claude', 'codex', 'gemini'];

/** Goes by the files as they are typed, since the schemas fill in today's defaults. */
export function changedDefaults(team: FileSet): ChangedDefault[] {
  const read = (path: string): Keys =>
    keysOf(checkYaml(textOf(team.get(path)), z.unknown(), path).raw);
  const config = read(TEAM_CONFIG_FILE);
  const inConfig = (concerns: boolean): string[] => (concerns ? [TEAM_CONFIG_FILE] : []);
  const ofMembers = (file: string, concerns: (keys: Keys) => boolean): string[] =>
    foldersOf(below(team, 'team'))
      .map((member) => `team/${member}/${file}`)
      .filter((path) => concerns(read(path)));

  const sandbox = keysOf(config.sandbox);
  const mode = z
    .string()
    .catch('auto')
    .parse(sandbox.mode ?? config.sandbox);
  const isConfined = mode !== 'off';
  const isOnServer = Object.values(keysOf(config.projects)).some((project) =>
    String(keysOf(project).url).includes(':'),
  );
  const inProjects = (key: string, value: string): Pick<ChangedDefault, 'line' | 'files'> => {
    const lines = Object.entries(keysOf(config.projects))
      .filter(([, project]) => keysOf(project).url && isUnset(keysOf(project)[key]))
      .map(([name]) => `${name}: { ${key}: ${value} }`);
    return { line: `projects: { ${lines.join(', ')} }`, files: inConfig(lines.length > 0) };
  };

  const testWriters = guessedTestWriters(read(PROCESS_FILE));
  const statuses = keysOf(read(PROCESS_FILE).statuses);
  const [verifier, accept] = [statuses['qe:verify'], keysOf(statuses['po:accept']).gate];

  const all: ChangedDefault[] = [
    {
      change:
        "Agents, setups and checks run only in the sandbox. Where there is none, they do not start without 'launch --no-sandbox'.",
      line: 'sandbox: off',
      files: inConfig(mode === 'auto'),
    },
    {
      change:
        "Confined agents reach only the hosts that the project's setup and checks reach on its default branch.",
      line: `sandbox: { mode: ${mode}, network: public }`,
      files: inConfig(isConfined && isUnset(sandbox.network)),
    },
    {
      change: "A confined run's memory, /tmp and disk are limited.",
      line: `sandbox: { mode: ${mode}, memory_mb: unlimited, tmp_mb: unlimited, disk_mb: unlimited }`,
      files: inConfig(
        isConfined && [sandbox.memory_mb, sandbox.tmp_mb, sandbox.disk_mb].some(isUnset),
      ),
    },
    {
      change:
        'A confined backend that must hold its own key gets it only if you name the variable.',
      line: "cli: { env: { MY_API_KEY: '${MY_API_KEY}' } }",
      files: isConfined ? ofMembers(LOOP_CONFIG_FILE, mayNeedOwnKey) : [],
    },
    {
      change:
        "Only the approvers, and the logins that members run as, can write the team's steps. Name any login that it had earlier.",
      line: 'github: { team_logins: [LOGIN] }',
      files: inConfig(
        config.board === 'github' &&
          [config.approvers ?? []].flat().length > 0 &&
          isUnset(keysOf(config.github).team_logins),
      ),
    },
    {
      change: 'An issue and its children wait for Retry once they have cost $50.',
      line: 'issue_budget_usd: unlimited',
      files: inConfig(isUnset(config.issue_budget_usd)),
    },
    {
      change: 'A member spends at most $50 a day.',
      line: 'daily_budget_usd: unlimited',
      files: ofMembers(MEMBER_CONFIG_FILE, (member) => isUnset(member.daily_budget_usd)),
    },
    {
      change: "An issue's branch is deleted once it is merged.",
      ...inProjects('keep_branches', 'true'),
    },
    {
      change: 'A review of code waits up to five minutes for probes of its checks.',
      ...inProjects('probe_seconds', '0'),
    },
    {
      change: "A status's name no longer makes it a test writer.",
      line: `statuses: { ${testWriters.map((name) => `'${name}': { writes_tests: true }`).join(', ')} }`,
      files: testWriters.length > 0 ? [PROCESS_FILE] : [],
    },
    {
      change:
        'After your rejection, a rework of at most 20 lines is not reviewed by hats again, and comments on lines of an epic need no new plan.',
      line: "statuses: { 'po:accept': { gate: { merges: true, quick_rework_lines: 0 } } }",
      files: accept && isUnset(keysOf(accept).quick_rework_lines) ? [PROCESS_FILE] : [],
    },
    {
      change: "The verifier and a chore's developer leave a demo, which code runs twice.",
      line: "statuses: { 'qe:verify': { demo: false }, 'dev:implement': { demo: false } }",
      files: verifier && isUnset(keysOf(verifier).demo) ? [PROCESS_FILE] : [],
    },
    {
      change: "Titles follow conventional commits where a project's history does.",
      ...inProjects('title', "'{title}'"),
    },
    {
      change: "A member's commits have the address of the team's account, where it has one.",
      line: 'cli: { env: { GIT_AUTHOR_EMAIL: member@botminter.invalid } }',
      files: ofMembers(
        LOOP_CONFIG_FILE,
        ({ cli }) => isOnServer && isUnset(keysOf(keysOf(cli).env).GIT_AUTHOR_EMAIL),
      ),
    },
  ];
  return [...all.filter(({ files }) => files.length > 0), ...stepsFor(config, team)];
}

const OWN_WORKFLOW = /^\.github\/workflows\/(?!(?:launch|manage|mint|validate)\.yml$)/;

/** The changes that no key undoes. */
function stepsFor({ projects }: Keys, team: FileSet): ChangedDefault[] {
  const urls = Object.values(keysOf(projects)).flatMap((project) => keysOf(project).url ?? []);
  const steps = [
    urls.some((url) => typeof url === 'string' && url.includes(':')) && {
      change: 'A member with no GitHub token leaves a merge on GitHub to you.',
      line: 'export BOTMINTER_PROJECT_TOKEN=…',
    },
    {
      change: 'Invariants, knowledge, skills and instructions come only from the team repo.',
      line: 'Commit any that is only in a workspace to team/<member>/.',
    },
    {
      change: 'Claude Code leaves out the skills that it comes with.',
      line: 'export CLAUDE_CODE_DISABLE_BUNDLED_SKILLS=0',
    },
    {
      change: 'A new file named .env* stays on the machine, unless it is an example.',
      line: 'To have one tracked, commit it yourself.',
    },
    below(team, LESSONS_DIR).size > 0 && {
      change: `Each file in ${LESSONS_DIR}/ is now a rule that every hat gets.`,
      line: `If yours are not meant so: git mv ${LESSONS_DIR} notes`,
    },
    [...team.keys()].some((path) => OWN_WORKFLOW.test(path)) && {
      change: "Gitea and Forgejo run nothing from the team's .github/workflows/.",
      line: 'If one of yours ran there, move it to .gitea/workflows/.',
    },
  ];
  return steps.flatMap((step) => (step ? { ...step, files: [] } : []));
}

/** Those that earlier releases took for test writers, but for the shipped one, which the upgrade marks. */
function guessedTestWriters({ statuses }: Keys): string[] {
  return Object.entries(keysOf(statuses)).flatMap(([name, status]) => {
    const { code, checks, role, hat, writes_tests } = keysOf(status);
    const isNamed = [name, role, hat].some((it) =>
      /(?:^|[^a-z])(?:test|q[ea]\b)/i.test(String(it)),
    );
    const isGuessed = isNamed && code === 'write' && !checks && isUnset(writes_tests);
    return isGuessed && name !== 'qe:test-design' ? name : [];
  });
}

function mayNeedOwnKey({ cli, hats, agent }: Keys): boolean {
  const ofHats = Object.values(keysOf(hats)).flatMap((hat) => keysOf(hat).backend ?? []);
  const main = { type: agent ?? keysOf(cli).backend ?? 'claude', env: keysOf(cli).env };
  return [main, ...ofHats].some((backend) => {
    const { type = backend, env } = keysOf(backend);
    const isInCloud = Object.keys(CLOUD_VARIABLES).some((name) => name in keysOf(env));
    return isInCloud || !KEYLESS_BACKENDS.some((keyless) => keyless === type);
  });
}

function keysOf(map: unknown): Keys {
  return map && typeof map === 'object' ? (map as Keys) : {};
}

function isUnset(value: unknown): boolean {
  return value === undefined || value === null;
}
