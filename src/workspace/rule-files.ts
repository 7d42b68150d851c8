import { relative, resolve } from 'node:path';
import type { LoopConfig } from '../loop/config/schema.js';
import { skillFolders } from '../loop/tools/skills.js';
import { isWithin } from '../team/file-set.js';

const RULE_FILES = [
  /^(projects\/[^/]+\/)?(invariants|knowledge)\//i,
  // What agent CLIs load by themselves.
  /(^|\/)(CLAUDE|AGENTS?|GEMINI)(\.\w+)?\.md$|^\.\w+rules$/i,
  /^\.(agents|claude|codex|cursor|forge|gemini|github|kiro|opencode|pi|roo)\/(skills\/|.*\.mdc?$)/i,
];

/** Whether a file in a workspace would tell a hat how to work. Only the team repo may do that. */
export function isRuleFile(workspaceDir: string, config: LoopConfig, path: string): boolean {
  const named = [
    resolve(workspaceDir, config.event_loop.prompt_file),
    ...skillFolders(workspaceDir, config.skills),
  ].map((full) => relative(workspaceDir, full).toLowerCase());
  const isIn = (place: string): boolean =>
    place === '' ? path.endsWith('.md') : isWithin(path.toLowerCase(), place);
  return RULE_FILES.some((pattern) => pattern.test(path)) || named.some(isIn);
}
