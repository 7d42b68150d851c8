import type { Environment, Reporter } from '../../support/context.js';
import { own } from '../../support/own.js';
import type { AgentEvent } from '../readers/event.js';

const CENT = 0.01;

export interface McpServer {
  name: string;
  /** It is declared where the CLI starts, so one that reads `.mcp.json` has it already. */
  isAtStart: boolean;
  /** Its URL has the value of a variable in it. */
  isUrlPrivate: boolean;
  /** In the shape of `.mcp.json`, with its variables filled in. */
  config:
    | { type: 'stdio'; command: string; args: string[] }
    | { type: 'http' | 'sse'; url: string; headers: Record<string, string> };
}

/** What an agent CLI is to start with. */
export interface CliStart {
  report: Reporter;
  /** The user's own arguments. */
  args: string[];
  env: Environment;
  prompt: string;
  /** Where it starts: a project's checkout, or else `folder`. */
  cwd: string;
  /** The folder with the member's own files. */
  folder: string;
  /** An empty folder outside the checkout, which lasts as long as the run. */
  scratch: string;
  servers: McpServer[];
  /** By Claude Code's names, or the CLI's own. */
  disallowedTools: string[];
  budgetUsd: number | undefined;
  /** Then each call to its maker would be a refused host. */
  isConfined?: boolean;
  /** The sandbox allows only some hosts. */
  isWebClosed?: boolean;
  /** It may be steered, so it should keep its session. */
  mayResume?: boolean;
}

/** How to start one CLI, with its prompt on stdin and its events on stdout. */
export interface Launch {
  args: string[];
  env?: Environment;
  /** The prompt, if it must be wrapped. */
  input?: string;
  /** For a CLI whose output names none. */
  model?: string | undefined;
  /** Whose limit the CLI keeps to by itself, if any. */
  limit?: 'allowance' | 'own';
  onLine?: (line: string) => void;
  /** Runs once the process has ended, and returns what that has told only in a file. */
  finish?: () => Promise<AgentEvent[]>;
  /** How to go on in the session that this start began. Undefined if that is not known. */
  resume?: (words: string, spentUsd?: number) => Resumption | undefined;
}

interface Resumption extends Pick<Launch, 'args' | 'input'> {
  /** What it reports as its sum includes the session's earlier processes. */
  isCumulative?: boolean;
}

/** Follows a CLI's output for the first id under this key, to resume that session. */
export function resumable(
  key: string,
  resume: (id: string, words: string, spentUsd?: number) => Resumption,
): Required<Pick<Launch, 'onLine' | 'resume'>> {
  const pattern = new RegExp(`(?<!\\\\)"${key}":"(\\w[\\w-]{7,79})"`);
  let id: string | undefined;
  return {
    onLine: (line) => void (id ??= pattern.exec(line)?.[1]),
    resume: (words, spentUsd) => (id === undefined ? undefined : resume(id, words, spentUsd)),
  };
}

/** What a later process of a run may spend. Never nothing, which a CLI refuses or takes for no limit. */
export function budgetLeft(budgetUsd: number, spentUsd = 0): number {
  return Math.max(budgetUsd - spentUsd, Math.min(budgetUsd, CENT));
}

export type Launcher = (start: CliStart) => Launch | Promise<Launch>;

/** The value of the last of these flags, as `--flag value` or `--flag=value`. */
export function flagValue(args: string[], ...flags: string[]): string | undefined {
  const words = args.flatMap((arg) => /^(--[\w-]+)=([^]*)/.exec(arg)?.slice(1) ?? arg);
  const at = words.findLastIndex((word) => flags.includes(word));
  return at < 0 ? undefined : (words[at + 1] ?? '');
}

/** Our flags, less those that the user gives too: most CLIs refuse a flag that comes twice. */
export function unlessGiven(args: string[], ...flags: string[]): string[] {
  return flags.filter((flag) => flagValue(args, flag.replace(/=.*/, '')) === undefined);
}

/** A hat's `disallowed_tools` in a CLI's own words. A pattern such as `Bash(rm:*)` is no tool. */
export function toolNames(disallowed: string[], names: Record<string, string>): string[] {
  const tools = disallowed.filter((tool) => /^[\w-]+$/.test(tool));
  return tools.map((tool) => own(names, tool) ?? tool);
}
