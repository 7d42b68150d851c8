import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0b7a63"/><circle cx="11" cy="14" r="2.5" fill="#fff"/><circle cx="21" cy="14" r="2.5" fill="#fff"/><path d="M11 22h10" stroke="#fff" stroke-width="2.5" stroke-linecap="round"/></svg>\n';

/** Only the page's own files load, and no string becomes markup or code. */
export function contentPolicy({ isExport }: { isExport: boolean }): string {
  // Not every browser counts a file's neighbours as its own origin.
  const own = isExport ? "'self' file:" : "'self'";
  return [
    "default-src 'none'",
    ...['script-src', 'style-src', 'img-src'].map((kind) => `${kind} ${own}`),
    ...(isExport ? [] : ["connect-src 'self'", "frame-ancestors 'none'"]),
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    `trusted-types ${isExport ? 'export' : "'none'"}`,
  ].join('; ');
}

/** The files of the page by name. None of them holds anything of the team's. */
export async function pageFiles(
  ctx: Context,
  { isExport }: { isExport: boolean },
): Promise<Map<string, string>> {
  if (ctx.env.BOTMINTER_AGENT) {
    throw new UserError("The console is for people. An agent reads the board with 'ralph board'.");
  }
  const built = (name: string): Promise<string> =>
    readFile(join(dirname(ctx.tool.cli), name), 'utf8');
  const policy = `<meta http-equiv="Content-Security-Policy" content="${contentPolicy({ isExport })}">\n`;
  const page = `<!doctype html>
<html lang="en"${isExport ? ' data-export' : ''}>
<head>
<meta charset="utf-8">
${isExport ? policy : ''}<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="color-scheme" content="light dark">
<title>botminter</title>
<link rel="icon" href="icon.svg">
<link rel="stylesheet" href="console.css">
<script src="console.js" defer></script>
</head>
<body><noscript>The console needs JavaScript. 'botminter status' and 'botminter log' do not.</noscript></body>
</html>
`;
  return new Map([
    ['index.html', page],
    ['icon.svg', ICON],
    ['console.js', await built('console.js')],
    ['console.css', await built('console.css')],
  ]);
}
