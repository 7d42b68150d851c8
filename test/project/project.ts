import { Checkout } from '../../src/project/checkout.js';
import { ProjectRepo } from '../../src/project/project-repo.js';

/** The member `dev-1`'s clone of the repo at `url`. */
export function projectRepo(box, url, { env, ...config } = {}) {
  const setup = {
    ctx: box.context({ env }),
    clone: { home: { url: box.dir } },
    workspaceDir: box.path('workspace'),
    member: 'dev-1',
    config: { cli: {} },
  };
  return new ProjectRepo(setup, {
    name: 'app',
    url,
    setup: [],
    setup_inputs: [],
    checks: [],
    services: {},
    max_change_mb: 1,
    ...config,
  });
}

/** A job's checkout of it, in job/app. */
export function checkoutOf(box, repo) {
  return new Checkout(repo, {
    root: box.path('job'),
    dir: box.path('job/app'),
    state: box.path('state'),
  });
}
