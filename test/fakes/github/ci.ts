import { documented } from './openapi.js';
import { HttpError } from './server.js';

const REPO = '/repos/{owner}/{repo}';
const RUNNING = ['queued', 'in_progress', 'waiting'];

/**
 * The jobs of GitHub Actions and the statuses of other services. The fake gains
 * `setJob(fullName, commit, name, result, log?)`, where `result` is a conclusion or one of RUNNING,
 * and `setStatus(fullName, commit, context, state)`.
 */
export function ci(github) {
  const jobs = [];
  const statuses = new Map();
  github.setJob = (fullName, commit, name, result, log = '') => {
    const known = jobs.find((job) => job.key === `${fullName} ${commit}` && job.name === name);
    if (known) Object.assign(known, { result, log });
    else jobs.push({ id: jobs.length + 1, key: `${fullName} ${commit}`, name, result, log });
  };
  github.setStatus = (fullName, commit, context, state) => {
    const key = `${fullName} ${commit}`;
    statuses.set(key, { ...statuses.get(key), [context]: state });
  };

  const jobsOn = (repo, commit) => jobs.filter(({ key }) => key === `${repo.fullName} ${commit}`);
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
    const all = jobsOn(repo, params.ref);
    const ofActions = { check_suite: { id: all[0]?.id }, app: { slug: 'github-actions' } };
    return paged(
      'check_runs',
      all.map((job) => ({ ...jsonOf(job), ...ofActions })),
      query,
    );
  });
  // A commit's jobs make up one run, which has the id of the first.
  serve('actions/runs', 'actions:read', ({ repo, query }) => {
    const all = jobsOn(repo, query.head_sha);
    const isAny = (wanted) => wanted.find((result) => all.some((job) => job.result === result));
    const result = isAny([...RUNNING, 'failure', 'cancelled', 'success']) ?? all[0]?.result;
    const runs = all
      .slice(0, 1)
      .map(({ id }) => ({ id, name: 'CI', check_suite_id: id, ...stateOf(result) }));
    return paged('workflow_runs', runs, query);
  });
  serve('actions/runs/{run_id}/jobs', 'actions:read', ({ params, query }) =>
    paged('jobs', jobs.filter(({ key }) => key === jobs[params.run_id - 1].key).map(jsonOf), query),
  );
  serve('commits/{ref}/status', 'statuses:read', ({ repo, params, query }) => {
    const all = Object.entries(statuses.get(`${repo.fullName} ${params.ref}`) ?? {});
    const isAny = (...states) => all.some(([, state]) => states.includes(state));
    return {
      // So it is with no status at all.
      state: isAny('failure', 'error')
        ? 'failure'
        : isAny('pending') || all.length === 0
          ? 'pending'
          : 'success',
      ...paged(
        'statuses',
        all.map(([context, state]) => ({ context, state })),
        query,
      ),
    };
  });
  serve('actions/jobs/{job_id}/logs', 'actions:read', ({ params, reply }) => {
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
