import { PROCESS_FILE } from '../../support/file-names.js';
import { oneLine } from '../../support/text.js';
import { type FileSet, overlay, textFile, textOf } from '../file-set.js';

export const PROCESS_GUIDE = 'PROCESS.md';
const [START, END] = ['<!-- diagram:start -->', '<!-- diagram:end -->'];
const SLOT = new RegExp(`${START}[^]*?${END}`);

/** Makes room in PROCESS.md for the diagram of a team that has a process. */
export function withDiagramSlot(files: FileSet): FileSet {
  const guide = textOf(files.get(PROCESS_GUIDE));
  if (!files.has(PROCESS_FILE) || SLOT.test(guide)) return eraseDiagram(files);
  const text = `${guide.trimEnd() || '# Process'}\n\n${START}\n${END}\n`;
  return overlay(files, new Map([[PROCESS_GUIDE, textFile(text)]]));
}

/** The diagram is derived, so it takes no part in a merge. */
export function eraseDiagram(files: FileSet): FileSet {
  return fillSlot(files, '');
}

/** Draws the team's process.yml into the slot in its PROCESS.md. */
export async function drawDiagram(files: FileSet): Promise<FileSet> {
  if (!files.has(PROCESS_FILE)) return files;
  const { parseProcess } = await import('../../process/process.js');
  const { processDiagram } = await import('../../process/diagram.js');
  return fillSlot(
    files,
    `\n${processDiagram(parseProcess(textOf(files.get(PROCESS_FILE)))).trim()}\n\n`,
  );
}

/** The line of a diagram in PROCESS.md that differs from what process.yml gives now, if one does. */
export async function staleDiagramLine(
  guide: string,
  process: string,
): Promise<number | undefined> {
  const slot = SLOT.exec(guide);
  if (!slot) return undefined;
  const files = new Map([
    [PROCESS_GUIDE, textFile(slot[0])],
    [PROCESS_FILE, textFile(process)],
  ]);
  const isCurrent =
    oneLine(textOf((await drawDiagram(files)).get(PROCESS_GUIDE))) === oneLine(slot[0]);
  return isCurrent ? undefined : guide.slice(0, slot.index).split('\n').length;
}

function fillSlot(files: FileSet, diagram: string): FileSet {
  const guide = textOf(files.get(PROCESS_GUIDE));
  if (!SLOT.test(guide)) return files;
  const text = guide.replace(SLOT, () => `${START}\n${diagram}${END}`);
  return overlay(files, new Map([[PROCESS_GUIDE, textFile(text)]]));
}
