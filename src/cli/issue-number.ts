import { InvalidArgumentError } from 'commander';

export function issueNumber(text: string): number {
  if (/^#?0*[1-9]\d{0,14}$/.test(text)) return Number(text.replace('#', ''));
  throw new InvalidArgumentError('Give the number of an issue, such as 12.');
}
