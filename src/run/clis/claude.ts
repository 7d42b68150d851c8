import { CLAUDE_TASK_TOOLS, CLAUDE_TODO_TOOL } from '../backend-table.js';
import { checkoutSettings } from './claude-settings.js';
import { budgetLeft, type CliStart, flagValue, type Launch, resumable } from './launch.js';
import { byName } from './mcp.js';
import { type Settings, writeSettings } from './settings.js';

// An allow-list also works as root, where Claude Code refuses to skip its permission checks.
const ALLOWED = [
  ...['Bash', 'Read', 'Edit', 'Write', 'Glob', 'Grep', 'NotebookEdit'],
  ...['WebFetch', 'WebSearch', 'Task', 'Skill'],
];
/** These serve the allowed ones, and need no permission. */
const HELPERS = ['ToolSearch', 'TaskStop', 'ListMcpResourcesTool', 'ReadMcpResourceTool'];

const AS_JSON = '--input-format=stream-json';

export async function launch(start: CliStart): Promise<Launch> {
  const { args, prompt, cwd, folder, scratch, servers, budgetUsd } = start;
  const allowed = [...ALLOWED, ...servers.map(({ name }) => `mcp__${name}`)];
  const added = servers.filter(({ isAtStart }) => !isAtStart);
  const mcpServers = byName(added, (config) => config);
  const mcpFile = added.length > 0 && (await writeSettings(scratch, 'mcp.json', { mcpServers }));
  const isInCheckout = cwd !== folder;
  const own = isInCheckout ? await checkoutSettings(start) : {};
  const settingsFile = isInCheckout && (await writeSettings(scratch, 'settings.json', own));
  // The loop keeps the task list, since Claude Code's own would be gone with the process.
  const disallowed = [CLAUDE_TODO_TOOL, ...CLAUDE_TASK_TOOLS, ...start.disallowedTools];
  const ownLimit = Number(flagValue(args, '--max-budget-usd') ?? Infinity);
  const isAllowanceLowest = budgetUsd !== undefined && budgetUsd < ownLimit;
  const limit = isAllowanceLowest ? budgetUsd : ownLimit;
  // JSON input changes the tools' descriptions, and so spoils the cache. A diff's `@@` needs none.
  const hasMentions = /@[^\s@]/.test(prompt);
  const flags = [
    ...['--print', '--verbose', '--output-format', 'stream-json'],
    hasMentions && AS_JSON,
    // Leaves out the user's own hooks and plugins, which were not written for a loop.
    ...['--setting-sources', 'project,local'],
    // Either way it denies what it would ask about, but `dontAsk` does not even ask a hook.
    ...['--permission-mode', isInCheckout ? 'acceptEdits' : 'dontAsk'],
    `--allowedTools=${allowed.join(',')}`,
    describedTools(args, own),
    isInCheckout && `--add-dir=${folder}`,
    mcpFile && `--mcp-config=${mcpFile}`,
    ...args,
    // Of two such flags, the last counts.
    settingsFile && `--settings=${settingsFile}`,
    `--disallowedTools=${disallowed.join(',')}`,
    isAllowanceLowest && `--max-budget-usd=${String(budgetUsd)}`,
  ];
  const all = flags.filter((flag) => flag !== false);
  return {
    args: all,
    ...resumable('session_id', (id, words, spentUsd) => ({
      args: [
        ...(hasMentions ? [] : [AS_JSON]),
        ...all,
        // Each process counts towards this from zero.
        ...(Number.isFinite(limit) ? [`--max-budget-usd=${budgetLeft(limit, spentUsd)}`] : []),
        `--resume=${id}`,
      ],
      input: asText(words),
      isCumulative: true,
    })),
    input: hasMentions ? asText(prompt) : prompt,
    limit: isAllowanceLowest ? 'allowance' : 'own',
  };
}

export function denialAdvice(tool: string): string {
  if (!ALLOWED.includes(tool))
    return `To allow it, add --allowedTools=${tool} to the backend's args.`;
  return 'That tool is allowed, so a rule in .claude/settings.json forbids this call, or Claude Code protects the path. Change the rule, or make the change by hand.';
}

/** Without this flag, each request also describes tools that would be denied. */
function describedTools(args: string[], settings: Settings): string | false {
  const line = args.join(' ');
  if (/--tools\b|--permission-mode|--dangerously-skip-permissions/.test(line)) return false;
  const lists = line.match(/(?<=--allowed-?tools[= ]).*?(?= -|$)/gi) ?? [];
  const { allow } = (settings.permissions ?? {}) as Settings;
  const named = [...lists, allow]
    .flat()
    .join()
    .replace(/\(.*?\)/g, '');
  const more = named.match(/\b[A-Z][A-Za-z]+\b/g) ?? [];
  return `--tools=${[...new Set([...ALLOWED, ...HELPERS, ...more])].join(',')}`;
}

/** Claude Code attaches the file for each `@path`, but looks for them only in a message's last block. */
function asText(prompt: string): string {
  const content = [prompt, 'Begin.'].map((text) => ({ type: 'text', text }));
  return `${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`;
}
