import colors from 'picocolors';
import type { Environment, Reporter } from '../support/context.js';
import { maskOf } from '../support/mask.js';

interface Terminal extends Reporter {
  error(message: string): void;
  /** For a line whose secrets are masked already. */
  masked(text: string): void;
  aside(text: string): void;
}

/** The only writer of the CLI's two streams. */
export function openTerminal(env: Environment): Terminal {
  const redact = maskOf(env).text;
  const paint = colors.createColors(colors.isColorSupported && process.stderr.isTTY);
  // `botminter … | head` closes the pipe early, and a closed terminal must not end a member's work.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  return {
    info: (message) => void process.stdout.write(`${redact(message)}\n`),
    masked: (text) => void process.stdout.write(`${text}\n`),
    aside: (text) => void process.stderr.write(`${redact(text)}\n`),
    output: (text) => void process.stdout.write(redact(text)),
    warn: (message) =>
      void process.stderr.write(`${paint.yellow('Warning:')} ${redact(message)}\n`),
    error: (message) => void process.stderr.write(`${paint.red('Error:')} ${redact(message)}\n`),
  };
}
