import { basename, dirname, resolve } from 'node:path';
import { shellQuote } from '../../support/shell.js';
import { type CliStart, flagValue } from './launch.js';
import {
  isSettings,
  mergeSettings,
  parseSettings,
  readSettings,
  type Settings,
} from './settings.js';

const PATH_RULE = /^(Read|Edit|Write|Glob|Grep|NotebookEdit)\((?!\/\/|~)(?:\.\/)?(\/?)(.+)\)$/;

/** What Claude Code would load in the member's folder, for a start in a checkout. It takes only one such file. */
export async function checkoutSettings(start: CliStart): Promise<Settings> {
  const { report, folder, cwd, args } = start;
  const layers = [
    anchored(await readSettings(report, folder, '.claude/settings.json'), folder, folder),
    anchored(await readSettings(report, folder, '.claude/settings.local.json'), folder, folder),
  ];
  const given = flagValue(args, '--settings');
  if (given?.trimStart().startsWith('{'))
    layers.push(anchored(parseSettings(given), folder, folder));
  else if (given) {
    const file = resolve(folder, given);
    const settings = await readSettings(report, dirname(file), basename(file));
    layers.push(anchored(settings, folder, dirname(file)));
  }
  return mergeSettings(...layers, editHook(cwd));
}

/** Its hooks still run in `folder`, and its rules still cover the paths there. `root` is what `/` means in it. */
function anchored(settings: Settings, folder: string, root: string): Settings {
  const inFolder = `export CLAUDE_PROJECT_DIR=${shellQuote(folder)}; cd "$CLAUDE_PROJECT_DIR"; `;
  const hooks: unknown = JSON.parse(JSON.stringify(settings.hooks ?? {}), (key, value: unknown) =>
    key === 'command' && typeof value === 'string' ? inFolder + value : value,
  );
  const withAnchored = (rule: unknown): unknown[] => {
    const [, tool, slash, path] = PATH_RULE.exec(String(rule)) ?? [];
    return path ? [rule, `${String(tool)}(/${slash ? root : folder}/${path})`] : [rule];
  };
  const permissions = Object.entries(
    isSettings(settings.permissions) ? settings.permissions : {},
  ).map(
    ([key, value]) => [key, Array.isArray(value) ? value.flatMap(withAnchored) : value] as const,
  );
  return { ...settings, hooks, permissions: Object.fromEntries(permissions) };
}

/**
 * Claude Code asks before it writes such files as .husky/pre-commit or .npmrc. In a job's checkout
 * they are work like any other, which is reviewed. git's files and its own settings are not.
 */
function editHook(checkout: string): Settings {
  const script = `
    const { tool_input: input, cwd } = JSON.parse(fs.readFileSync(0, 'utf8'));
    const file = path.relative(process.argv[1], path.resolve(cwd, input.file_path ?? input.notebook_path));
    const decision = { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } };
    if (!/(^|\\/)(\\.\\.|\\.git|\\.claude\\/settings[^/]*)(\\/|$)/i.test(file)) console.log(JSON.stringify({ hookSpecificOutput: decision }));`;
  const command = [process.execPath, '-e', script, checkout].map(shellQuote).join(' ');
  const hook = { matcher: 'Write|Edit|NotebookEdit', hooks: [{ type: 'command', command }] };
  return { hooks: { PermissionRequest: [hook] } };
}
