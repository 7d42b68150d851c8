import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './sandbox.js';

/** What GitHub would download for `uses: botminter/action@v1`, as a repo in the sandbox. */
function copyOfAction(box) {
  for (const part of ['action.yml', 'dist', 'skeletons', '.github']) {
    cpSync(join(ROOT, part), box.path('action', part), { recursive: true });
  }
  box.git('action', 'init', '-qb', 'main');
  box.commit('action', {});
  return box.path('action');
}

/** Runs workflows under act, on this machine, each in an empty runner folder with a fresh home. */
export class Act {
  #runs = 0;

  constructor(box, github) {
    Object.assign(this, { box, github, action: copyOfAction(box) });
  }

  /** Runs a workflow of the clone at `dir`. Options: event, payload, inputs, secrets, vars, env, labels. */
  async run(repository, dir, workflow, options = {}) {
    const { event = 'workflow_dispatch', payload, inputs, secrets, vars, env } = options;
    const { labels = ['ubuntu-latest', 'self-hosted'] } = options;
    const home = `runner-${++this.#runs}`;
    this.box.write(`${home}/.actrc`, '');
    const each = (flag, values = {}) =>
      Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);
    const args = [
      ...[event, '--workflows', `.github/workflows/${workflow}`, '--action-offline-mode'],
      ...labels.flatMap((label) => ['--platform', `${label}=-self-hosted`]),
      ...(labels.includes('ubuntu-latest') ? [] : ['--platform', 'ubuntu-latest=']),
      ...['--no-cache-server', '--container-daemon-socket', '-'],
      ...['--cache-server-addr', '127.0.0.1', '--artifact-server-addr', '127.0.0.1'],
      ...each('--local-repository', { 'botminter/action@v1': this.action }),
      ...(payload ? ['--eventpath', this.box.write(`${home}/event`, JSON.stringify(payload))] : []),
      ...each('--input', inputs),
      ...each('--var', vars),
      ...each('--secret', { GITHUB_TOKEN: this.github.addWorkflowToken(repository), ...secrets }),
      ...each('--env', { ...this.github.env(), GITHUB_REPOSITORY: repository, ...env }),
      '--json',
    ];
    const settings = { HOME: this.box.path(home), ACT_DISABLE_VERSION_CHECK: '1' };
    const { code, stdout, stderr } = await this.box.spawn('act', args, { cwd: dir, env: settings })
      .done;
    const records = stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    return {
      code,
      log: records.map(({ msg }) => msg.trimEnd()).join('\n') + stderr,
      /** The result of each job that was not skipped, by its id. */
      jobs: Object.fromEntries(
        records.filter((r) => r.jobResult).map((r) => [r.jobID, r.jobResult]),
      ),
      summary: records
        .filter(({ command }) => command === 'summary')
        .map((r) => r.content)
        .join(''),
    };
  }

  /** The same, for a run that must be green. */
  async ok(...args) {
    const result = await this.run(...args);
    if (result.code !== 0) throw new Error(`${args[2]}: exit ${result.code}\n${result.log}`);
    return result;
  }
}
