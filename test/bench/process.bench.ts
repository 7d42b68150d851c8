import { stringify } from 'yaml';
import { plan } from '../../src/process/plan.js';
import { rehearseTeam } from '../../src/rehearsal/team/rehearse-team.js';
import { plural } from '../../src/support/text.js';
import { Sandbox } from '../helpers/sandbox.js';
import { Table } from '../process/table.js';
import { sideBySide } from './measure.js';

const STORY = [
  { hat: 'qe_test_designer', outcome: 'done', writes: { files: { 'code/app/test': 'test' } } },
  { hat: 'dev_implementer', outcome: 'done', writes: { files: { 'code/app/code': 'code' } } },
  { hat: 'dev_code_reviewer', outcome: 'approved' },
  { hat: 'qe_verifier', outcome: 'approved' },
];
const CHORE = STORY.filter(({ hat }) => hat === 'dev_implementer');

/** Every start of the agent process counts, whichever hat it is for, Ralph included. */
async function callsFor(kind, iterations) {
  const box = new Sandbox();
  const text = stringify({
    name: `One ${kind}`,
    profile: 'compact',
    project: { checks: ['test -f code'] },
    board: [{ kind, title: 'Build it' }],
    iterations,
    human: ['Looking at it', 'Approved?', 'Approved'].map((say) => ({ issue: 1, say })),
    expect: { issues: { 1: { state: 'closed' } }, code: { code: 'code' } },
  });
  const { signal } = new AbortController();
  const request = { text, file: 'story.yml', dir: box.path('stage'), signal };
  const { hats, mismatches } = await rehearseTeam(box.context(), request);
  return {
    name: `model calls from filing a ${kind} to its merge, with three replies at the gate`,
    measured: `${hats.length} for ${plural(iterations.length, 'working hat')}`,
    mark: 'one for each working hat',
    met: hats.length === iterations.length && mismatches.length === 0,
  };
}

async function planningTime() {
  const table = new Table();
  const statuses = ['qe:test-design', 'dev:implement', 'qe:verify', 'po:accept'];
  const samples = statuses.map((status) => table.at('story', status));
  table.issues = Array.from({ length: 10_000 }, (_, index) => ({
    ...samples[index % samples.length],
    number: index + 1,
  }));
  const [ms] = await sideBySide([() => plan(table.view)], 5);
  return { name: 'deciding what is next for 10,000 open issues', measured: `${ms.toFixed(0)} ms` };
}

export default async function bench() {
  return [await callsFor('story', STORY), await callsFor('chore', CHORE), await planningTime()];
}
