import { waitFor } from '../helpers/sandbox.js';

/** Starts the built console on a free port. `get(path)` and `post(action)` ask it as its page does. */
export async function serve(box, { args = [], cwd = 'team', env = {} } = {}) {
  const run = box.start(['console', '--port', '0', ...args], { cwd, env });
  const url = await waitFor('the link', () => {
    if (run.child.exitCode !== null) throw new Error(`The console has ended:\n${run.stderr}`);
    return /http:\S+(?=\n)/.exec(run.stdout)?.[0];
  });
  const ask = async (path, options?) => {
    const response = await fetch(`${url}api/${path}`, options);
    return { code: response.status, ...(await response.json()) };
  };
  const headers = { origin: new URL(url).origin };
  return {
    run,
    url,
    get: (path) => ask(path),
    post: (action) => ask('act', { method: 'POST', headers, body: JSON.stringify(action) }),
  };
}
