import { parse } from 'yaml';
import { HttpError } from './server.js';

/** Workflow dispatches, checked against the real file and kept in `github.dispatches`. */
export function dispatches(github) {
  github.dispatches = [];
  const route = 'POST /repos/{owner}/{repo}/actions/workflows/{file}/dispatches';
  github.route(route, 'actions:write', ({ repo, params: { file }, body: { ref, inputs = {} } }) => {
    const git = (...args) => github.git(repo.fullName, ...args);
    const path = `.github/workflows/${file}`;
    if (!git('branch', '--list', ref)) throw new HttpError(422, `No ref found for: ${ref}`);
    if (!git('ls-tree', ref, path)) throw new HttpError(404, 'Not Found');
    const declared = parse(git('show', `${ref}:${path}`)).on.workflow_dispatch?.inputs ?? {};
    const unknown = Object.keys(inputs).filter((name) => !(name in declared));
    if (unknown.length > 0) throw new HttpError(422, `Unexpected inputs provided: ${unknown}`);
    github.dispatches.push({ repo: repo.fullName, file, ref, inputs });
  });
}
