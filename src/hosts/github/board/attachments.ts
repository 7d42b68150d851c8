// No API has an issue's uploads. In a private repo, any token gets a picture by the signed address in
// the issue's HTML, which lasts five minutes. Other files are given only to a classic or OAuth token.
import type { Download } from '../../../board/attachments.js';
import { download } from '../../download.js';
import { REPO, type Repo, toRead } from '../repo.js';

const GUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
const UPLOAD = /^\/(?:user-attachments\/(?:assets|files)|storage\/user\/\d+\/files)\/[^/]/;
const OLD_UPLOAD = /^\/([^/]+\/[^/]+)\/(?:assets|files)\/\d+\/[^/]+$/;
const CLOUD_STORAGE = /^https:\/\/(?:private-)?user-images\.githubusercontent\.com$/;
const AS_HTML = 'application/vnd.github.html+json';

/** The uploads among the links on some issues. It asks GitHub nothing until one is downloaded. */
export function uploadsAmong(
  repo: Repo,
  links: readonly string[],
  issues: readonly number[],
): Map<string, Download> {
  const { api, at } = repo;
  const { origin } = api.server;
  const isFile = ({ pathname }: URL): boolean =>
    UPLOAD.test(pathname) ||
    OLD_UPLOAD.exec(pathname)?.[1]?.toLowerCase() === `${at.owner}/${at.repo}`.toLowerCase();
  const isStorage = (url: URL): boolean =>
    origin === 'https://github.com'
      ? CLOUD_STORAGE.test(url.origin)
      : url.origin === origin.replace('//', '//media.');
  const isOwn = (url: URL): boolean => isStorage(url) || (url.origin === origin && isFile(url));
  let access: Promise<{ token?: string | undefined; signed: URL[] }> | undefined;

  const found = new Map<string, Download>();
  for (const link of links.filter((each) => URL.canParse(each))) {
    const url = new URL(link);
    if (!isOwn(url)) continue;
    found.set(link, async (limit) => {
      const { token, signed } = await (access ??= accessTo(repo, issues));
      const id = GUID.exec(url.pathname)?.[0];
      const address = signed.find(
        (each) => id !== undefined && isOwn(each) && each.pathname.includes(id),
      );
      return download(address ?? url, { origin, isFile, token }, limit);
    });
  }
  return found;
}

/** A public repo's own uploads need no token, and with one a link could bring a private repo's into the open. */
async function accessTo(
  repo: Repo,
  issues: readonly number[],
): Promise<{ token?: string | undefined; signed: URL[] }> {
  const { api, at } = repo;
  const need = toRead(repo);
  const about = await api.cached<{ private?: boolean }>(`GET ${REPO}`, at, need);
  if (about.private !== true) return { signed: [] };
  const texts: { body_html?: string }[] = [];
  for (const number of issues) {
    const route = `GET ${REPO}/issues/{issue_number}`;
    const asked = { ...at, issue_number: number, headers: { accept: AS_HTML } };
    texts.push(await api.rest(route, asked, need));
    texts.push(...(await api.pages<(typeof texts)[0]>(`${route}/comments`, asked, need)));
  }
  const signed = texts
    .flatMap(({ body_html: html = '' }) => [...html.matchAll(/\ssrc="([^"]+\?[^"]+)"/g)])
    .map(([, address = '']) => address.replaceAll('&amp;', '&'))
    .flatMap((address) => (URL.canParse(address) ? new URL(address) : []));
  return { token: await api.token(), signed };
}
