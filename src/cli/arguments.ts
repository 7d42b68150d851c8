import { type Command, InvalidArgumentError } from 'commander';

/** Parses the value of a flag that counts something. */
export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Write a whole number, such as 20.');
  return Number(text);
}

export function issueNumber(text: string): number {
  if (/^#?0*[1-9]\d{0,14}$/.test(text.trim())) return Number(text.replace('#', ''));
  throw new InvalidArgumentError('Give the number of an issue, such as 12.');
}

/** Adds `--as`, for a command that writes to the board. */
export function signed(command: Command): Command {
  const help = "who signs on a file board (default: git's user.name)";
  return command.option('--as <name>', help, personName);
}

function personName(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Give a name.');
  return text;
}
