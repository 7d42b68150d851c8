import { proseLines } from '../process/prose.js';
import { readText } from '../support/files.js';
import type { Finding } from '../support/finding.js';
import { fileFinding } from './findings.js';

const SECTIONS = {
  Rule: 'the rule in a sentence',
  'Applies To': 'the roles or actions that it binds',
  Verification: 'how to check that it was kept',
};

interface Heading {
  level: number;
  title: string;
  line: number;
  hasText: boolean;
}

/** An invariant goes into prompts as a rule, so it must say what, for whom, and how it is checked. */
export async function checkInvariant(file: string): Promise<Finding[]> {
  const headings = headingsOf((await readText(file)) ?? '');
  const findings = Object.entries(SECTIONS).flatMap(([name, content]): Finding[] => {
    const found = headings.find(({ title }) => title === name.toLowerCase());
    if (found?.hasText) return [];
    const message = `The section '## ${name}' is ${found ? 'empty' : 'missing'}. Give it ${content}.`;
    return [{ ...fileFinding(file, 'error', message), line: found?.line ?? 1 }];
  });
  if (headings.some(({ level }) => level === 1)) return findings;
  return [
    fileFinding(file, 'warning', "There is no title. Start the file with '# Its name'."),
    ...findings,
  ];
}

function headingsOf(text: string): Heading[] {
  const headings: Heading[] = [];
  let open: Heading[] = [];
  for (const [index, { line, isProse }] of proseLines(text).entries()) {
    const [, marks, words = ''] = (isProse ? /^ {0,3}(#{1,6})\s(.*)/.exec(line) : null) ?? [];
    if (marks) {
      const title = words
        .replace(/[#*_:]/g, '')
        .trim()
        .split(/\s+/)
        .join(' ')
        .toLowerCase();
      const heading = { level: marks.length, title, line: index + 1, hasText: false };
      open = [...open.filter(({ level }) => level < heading.level), heading];
      headings.push(heading);
    } else if (/[\p{L}\p{N}]/u.test(line)) {
      for (const heading of open) heading.hasText = true;
    }
  }
  return headings;
}
