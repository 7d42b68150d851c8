/** A titled part of a prompt. */
export interface PromptPart {
  title: string;
  /** Where it comes from: loop, hat, team, project, member, member+project, memories, board. */
  scope: string;
  text: string;
}

export function renderPrompt(parts: readonly PromptPart[]): string {
  return parts.map(({ title, text }) => `# ${title}\n\n${text.trim()}\n`).join('\n');
}
