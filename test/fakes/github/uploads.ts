import { randomUUID } from 'node:crypto';
import { documented } from './openapi.js';

const ISSUE = '/repos/{owner}/{repo}/issues/{issue_number}';

/**
 * Files that people drop into issues. It needs `issues`, and adds `github.upload(repo, content,
 * name?)`, which returns the link; without a name it is a picture's. A private repo's upload is
 * given to a classic token, and a picture also to whoever has its signed address from `body_html`.
 * Set `github.storage` to another server's origin, and uploads redirect there, as to GitHub's S3.
 */
export function uploads(github) {
  const all = new Map();
  github.uploadRequests = [];
  github.upload = (fullName, content, name?) => {
    const id = name ? `files/${all.size + 1}/${name}` : `assets/${randomUUID()}`;
    all.set(`/user-attachments/${id}`, { repo: github.repos.get(fullName), content });
    return `${github.url}/user-attachments/${id}`;
  };
  github.uploadAt = (path) => all.get(path)?.content;

  github.raw(/^\/user-attachments\//, (req, res) => {
    const { pathname, searchParams } = new URL(req.url, github.url);
    github.uploadRequests.push({ path: pathname, authorization: req.headers.authorization });
    const { repo, content } = all.get(pathname) ?? {};
    const token = github.tokenOf(req.headers.authorization);
    const isClassic = token && !token.isApp && !token.isFineGrained;
    const mayRead = repo && github.allows(isClassic ? token : undefined, repo, 'issues:read');
    if (!mayRead && !(repo && searchParams.get('jwt') === 'signed'))
      return void res.writeHead(404).end('Not Found');
    if (!github.storage) return void res.end(content);
    res.writeHead(302, { location: github.storage + pathname }).end();
  });

  const rendered = ({ body }, { accept }) =>
    /\.(html|full)\+json/.test(accept)
      ? {
          body_html: [...(body ?? '').matchAll(/http[^\s")]+\/user-attachments\/assets\/[\w-]+/g)]
            .map(([link]) => `<img src="${link}?v=1&amp;jwt=signed" alt="">`)
            .join(''),
        }
      : { body };
  const issueOf = ({ repo, params }) =>
    github.issuesOf(repo.fullName).get(Number(params.issue_number));
  documented(github, `GET ${ISSUE}`, 'issues:read', (request) =>
    rendered(issueOf(request), request.headers),
  );
  documented(github, `GET ${ISSUE}/comments`, 'issues:read', (request) =>
    issueOf(request).comments.map((comment) => rendered(comment, request.headers)),
  );
}
