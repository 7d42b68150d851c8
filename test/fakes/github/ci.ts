import { connection, GraphqlFailure } from './graphql.js';
import { documented } from './openapi.js';
import { HttpError } from './server.js';

const REPO = '/repos/{owner}/{repo}';
const RUNNING = ['queued', 'in_progress', 'waiting'];

/**
 * The jobs of GitHub Actions and the statuses of other services. The fake gains
 * `setJob(fullName, commit, name, result, log?)`, where `result` is a conclusion or one of RUNNING,
 * `startRun(fields?)`, after which jobs are those of a new run, by default of the same workflow, and
 * `setStatus(fullName, commit, context, state, description?)`. A `log` of null has expired, and the
 * jobs whose names are in `continueOnError` are red without making their run red. Those in `notJobs`
 * are checks that a step has posted, and those in `neverMade` stand only for their run.
 */
export function ci(github) {
  const jobs = [];
  const statuses = new Map();
  let round = 0;
  github.continueOnError = new Set();
  github.notJobs = new Set();
  github.neverMade = new Set();
  const runFields = [];
  // A checkpoint puts back only what it can reach.
  github.ciResults = { jobs, statuses, runFields };
  github.startRun = (fields) => (runFields[++round] = fields);
  github.setJob = (fullName, commit, name, result, log = '') => {
    const key = `${fullName} ${commit}`;
    const others = jobs.filter((job) => job.key === key && job.round === round);
    const known = others.find((job) => job.name === name);
    const id = jobs.length + 1;
    // A run has the id of its first job.
    if (known) Object.assign(known, { result, log });
    else jobs.push({ id, run: others[0]?.id ?? id, round, key, name, result, log });
  };
  github.setStatus = (fullName, commit, context, state, description = null) => {
    const key = `${fullName} ${commit}`;
    statuses.set(key, { ...statuses.get(key), [context]: { context, state, description } });
  };

  const jobsOn = (repo, commit) => jobs.filter(({ key }) => key === `${repo.fullName} ${commit}`);
  github.hasPassed = (repo, commit, name) =>
    statuses.get(`${repo.fullName} ${commit}`)?.[name]?.state === 'success' ||
    ['success', 'neutral', 'skipped'].includes(
      jobsOn(repo, commit).findLast((job) => job.name === name)?.result,
    );
  const stateOf = (result) =>
    RUNNING.includes(result)
      ? { status: result, conclusion: null }
      : { status: 'completed', conclusion: result };
  const jsonOf = ({ id, name, result }) => ({ id, name, ...stateOf(result) });
  const paged = (key, items, { per_page: size = 30, page = 1 }) => ({
    total_count: items.length,
    [key]: items.slice((page - 1) * size, page * size),
  });
  const serve = (path, need, handler) => documented(github, `GET ${REPO}/${path}`, need, handler);

  serve('commits/{ref}/check-runs', 'checks:read', ({ repo, params, query, token }) => {
    if (token.isFineGrained)
      throw new HttpError(403, 'Resource not accessible by personal access token');
    const all = jobsOn(repo, params.ref).filter(({ name }) => !github.neverMade.has(name));
    const app = { slug: 'github-actions' };
    return paged(
      'check_runs',
      all.map((job) => ({ ...jsonOf(job), check_suite: { id: job.run }, app })),
      query,
    );
  });
  const jobsOf = (id) => jobs.filter(({ run }) => run === Number(id));
  const resultOfRun = (id) => {
    const results = jobsOf(id).map(({ name, result }) =>
      result === 'failure' && (github.continueOnError.has(name) || github.notJobs.has(name))
        ? 'success'
        : result,
    );
    const order = [...RUNNING, 'cancelled', 'failure', 'success'];
    return order.find((each) => results.includes(each)) ?? results[0];
  };
  serve('actions/runs', 'actions:read', ({ repo, query }) => {
    const ids = new Set(jobsOn(repo, query.head_sha).map(({ run }) => run));
    const runs = [...ids].reverse().map((id) => {
      const name = jobsOf(id)[0].name === 'botminter wake' ? 'botminter wake' : 'CI';
      const path = `.github/workflows/${name === 'CI' ? 'ci' : 'wake'}.yml`;
      const workflow = {
        name,
        path,
        workflow_id: 1,
        event: 'pull_request',
        ...runFields[jobsOf(id)[0].round],
      };
      return { id, ...workflow, check_suite_id: id, ...stateOf(resultOfRun(id)) };
    });
    return paged('workflow_runs', runs, query);
  });
  serve('actions/runs/{run_id}/jobs', 'actions:read', ({ params, query }) =>
    paged(
      'jobs',
      jobsOf(params.run_id)
        .filter(({ name }) => !github.notJobs.has(name))
        .map(jsonOf),
      query,
    ),
  );
  serve('commits/{ref}/status', 'statuses:read', ({ repo, params, query }) => {
    const all = Object.values(statuses.get(`${repo.fullName} ${params.ref}`) ?? {});
    const isAny = (...states) => all.some(({ state }) => states.includes(state));
    return {
      // So it is with no status at all.
      state: isAny('failure', 'error')
        ? 'failure'
        : isAny('pending') || all.length === 0
          ? 'pending'
          : 'success',
      ...paged('statuses', all, query),
    };
  });
  github.rollupOf = (repo, commit, token) => {
    const upper = (word) => word?.toUpperCase();
    const checks = jobsOn(repo, commit).map(({ name, result, run }) => ({
      ...{ __typename: 'CheckRun', name, status: upper(stateOf(result).status) },
      conclusion: upper(stateOf(result).conclusion),
      checkSuite: { conclusion: upper(stateOf(resultOfRun(run)).conclusion) },
    }));
    const others = Object.values(statuses.get(`${repo.fullName} ${commit}`) ?? {});
    const all = [
      ...checks,
      ...others.map((it) => ({ ...it, __typename: 'StatusContext', state: upper(it.state) })),
    ];
    if (all.length === 0) return null;
    const open = all
      .map(({ conclusion, state }) => conclusion ?? state ?? 'PENDING')
      .filter((result) => !['SUCCESS', 'NEUTRAL', 'SKIPPED'].includes(result));
    const isRed = open.some((result) => result !== 'PENDING');
    const maySee = ({ state }) =>
      state
        ? github.allows(token, repo, 'statuses:read')
        : !token.isFineGrained && github.allows(token, repo, 'checks:read');
    const view = (it) =>
      maySee(it) ? it : new GraphqlFailure('FORBIDDEN', 'Resource not accessible');
    return {
      state: isRed ? 'FAILURE' : open.length > 0 ? 'PENDING' : 'SUCCESS',
      contexts: (page) => connection(all, page, view),
    };
  };
  serve('actions/jobs/{job_id}/logs', 'actions:read', ({ params, reply }) => {
    if (jobs[params.job_id - 1].log === null) throw new HttpError(410, 'Gone');
    Object.assign(reply, {
      status: 302,
      headers: { location: `${github.url}/blobs/${params.job_id}` },
    });
  });
  // On GitHub this is another host's, which refuses a second credential.
  github.raw(/^\/blobs\/\d+$/, (req, res) => {
    if (req.headers.authorization) return res.writeHead(403).end();
    const { log } = jobs[req.url.split('/').at(-1) - 1];
    res.end(`\uFEFF${log.replace(/^/gm, '2026-03-01T09:00:00.1234567Z ')}\n`);
  });
}
