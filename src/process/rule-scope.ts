// What a rule says, and which files its `paths` cover. In doubt a pattern takes in less, and takes out more.
import picomatch from 'picomatch';

export interface ApprovalRule {
  paths: string[];
  kinds?: string[] | undefined;
  projects?: string[] | undefined;
  max_lines?: number | undefined;
}

export type ApprovalRules = Readonly<Record<string, ApprovalRule>>;

/** Folders such as `(admin)` and `[id]` are common, and picomatch would read them as patterns. */
const SIGNS = /[()[\]|?+^$"!@]/g;

export function isOutside(paths: readonly string[]): (path: string) => boolean {
  const taken = paths.filter((path) => !path.startsWith('!')).flatMap(takenIn);
  const left = paths.flatMap((path) => (path.startsWith('!') ? takenOut(path.slice(1)) : []));
  // A name may hold a line break, and on some machines `Docs/Legal` is `docs/legal`.
  const [isTaken, isLeft] = [matcher(taken, 's'), matcher(left, 'is')];
  return (path) => !isTaken(path) || isLeft(path.normalize());
}

function matcher(patterns: string[], flags: string): picomatch.Matcher {
  const deep = patterns.map((each) => each.replace(/(?<=^|\/)\*\*(?=[^/*])/g, '**/*'));
  return picomatch(deep, { dot: true, nonegate: true, noextglob: true, fastpaths: false, flags });
}

/** A name covers all that is in that folder, but `docs/*` is only the files there. */
function takenIn(pattern: string): string[] {
  const plain = literal(pattern);
  if (plain.endsWith('/')) return [`${plain}**`];
  return /\*[^/]*$/.test(plain) ? [plain] : [plain, `${plain}/**`];
}

/** As in `.gitignore`, a pattern without a folder holds at any depth, and `?` and `[ab]` are wildcards. */
function takenOut(pattern: string): string[] {
  const name = pattern.normalize().replace(/\/$/, '');
  const placed = name.includes('/') ? name : `**/${name}`;
  return [literal(placed), placed].flatMap((each) => [each, `${each}/**`]);
}

function literal(pattern: string): string {
  return pattern.replace(SIGNS, '\\$&');
}
