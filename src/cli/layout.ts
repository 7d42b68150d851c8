import Table from 'cli-table3';
import colors from 'picocolors';

const GAP = 2;
const WIDEST = 100;
const NARROWEST_LAST_COLUMN = 24;
const BORDERS = ['top', 'bottom', 'left', 'right', 'mid', 'middle'].flatMap((side) =>
  ['', '-mid', '-left', '-right'].map((corner): [string, string] => [side + corner, '']),
);

/** Colours for stdout: none in a pipe, or where NO_COLOR is set. */
export const paint = colors.createColors(
  colors.isColorSupported && (process.stdout.isTTY || Boolean(process.env.FORCE_COLOR)),
);

/** How wide a report is laid out: as the terminal or COLUMNS says, but never too wide to read across. */
export function screenWidth(): number {
  return Math.min(process.stdout.columns || Number(process.env.COLUMNS) || WIDEST, WIDEST);
}

/** Indented columns. In a terminal, the last one wraps to fit. */
export function columns(rows: string[][]): string {
  const natural = layOut(rows);
  if (!process.stdout.isTTY) return natural.text;
  const fixed = natural.widths.slice(0, -1);
  const room = process.stdout.columns - fixed.reduce((sum, width) => sum + width, 0);
  if (room >= (natural.widths.at(-1) ?? 0) || room < NARROWEST_LAST_COLUMN) return natural.text;
  const wrapped = rows.map((row) => [...row.slice(0, -1), wrap(row.at(-1) ?? '', room - GAP)]);
  return layOut(wrapped).text;
}

function layOut(rows: string[][]): { text: string; widths: number[] } {
  const table = new Table({
    chars: Object.fromEntries(BORDERS),
    style: { 'padding-left': GAP, 'padding-right': 0, head: [], border: [] },
  });
  table.push(...rows);
  const text = table.toString().replace(/ +$/gm, '');
  return { text, widths: table.options.colWidths.map(Number) };
}

/** The table's own wrapping cuts off a long word, such as a path that the fix depends on. */
export function wrap(text: string, width: number): string {
  return text
    .replace(new RegExp(`(.{1,${width}})(?: +|$)|(.{${width}})`, 'gu'), '$1$2\n')
    .trimEnd();
}
