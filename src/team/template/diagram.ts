import { type FileSet, overlay, textFile, textOf } from '../file-set.js';
import { PROCESS } from './profile.js';

const GUIDE = 'PROCESS.md';
const [START, END] = ['<!-- diagram:start -->', '<!-- diagram:end -->'];
const SLOT = new RegExp(`${START}[^]*?${END}`);

/** Makes room in PROCESS.md for the diagram of a team that has a process. */
export function withDiagramSlot(files: FileSet): FileSet {
  const guide = textOf(files.get(GUIDE));
  if (!files.has(PROCESS) || SLOT.test(guide)) return eraseDiagram(files);
  const text = `${guide.trimEnd() || '# Process'}\n\n${START}\n${END}\n`;
  return overlay(files, new Map([[GUIDE, textFile(text)]]));
}

/** The diagram is derived, so it takes no part in a merge. */
export function eraseDiagram(files: FileSet): FileSet {
  return fillSlot(files, '');
}

/** Draws the team's process.yml into the slot in its PROCESS.md. */
export async function drawDiagram(files: FileSet): Promise<FileSet> {
  if (!files.has(PROCESS)) return files;
  const { parseProcess } = await import('../../process/process.js');
  const { processDiagram } = await import('../../process/diagram.js');
  return fillSlot(
    files,
    `\n${processDiagram(parseProcess(textOf(files.get(PROCESS)))).trim()}\n\n`,
  );
}

function fillSlot(files: FileSet, diagram: string): FileSet {
  const guide = textOf(files.get(GUIDE));
  if (!SLOT.test(guide)) return files;
  const text = guide.replace(SLOT, () => `${START}\n${diagram}${END}`);
  return overlay(files, new Map([[GUIDE, textFile(text)]]));
}
