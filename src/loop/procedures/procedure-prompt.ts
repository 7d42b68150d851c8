/** A tag, and the text that goes in it. */
export type Addendum = readonly [tag: string, text: string];

/** The procedure, then each addendum in order, and last what the user typed, if anything. */
export function procedurePrompt(procedure: string, addendums: Addendum[], input = ''): string {
  const sections: Addendum[] = [['sop', procedure], ...addendums];
  if (input.trim() !== '') sections.push(['user-content', input]);
  return sections.map(([tag, text]) => `<${tag}>\n${text.trimEnd()}\n</${tag}>`).join('\n');
}
