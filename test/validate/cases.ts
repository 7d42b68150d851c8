import { join } from 'node:path';
import { expect } from '@jest/globals';
import { validate } from '../../src/validate/validate.js';
import { Sandbox } from '../helpers/sandbox.js';

export const box = new Sandbox();
let count = 0;
export const freshFolder = () => `case-${count++}`;

export const run = (cwd, options = {}) =>
  validate(box.context({ cwd }), { paths: [], strict: true, members: true, ...options });
export const shown = ({ findings }) =>
  findings.map(
    ({ file, line, column, severity, message }) =>
      `${file}:${line}:${column} ${severity} ${message}`,
  );

/** The findings in a fresh folder with these files. */
export async function findingsIn(files, paths = []) {
  const dir = freshFolder();
  for (const [path, text] of Object.entries(files)) box.write(join(dir, path), text);
  return shown(await run(dir, { paths }));
}

export const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
export const issue = (number, more = '') =>
  `---\nnumber: ${number}\ntitle: Fix it\nstate: open\n${more}---\n\nBody\n`;
