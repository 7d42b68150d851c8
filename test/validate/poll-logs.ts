export const T0 = Date.parse('2026-03-01T09:00:00Z');

export function line(seconds, text) {
  return `${new Date(T0 + seconds * 1000).toISOString().replace('.000', '')} — board.scan — ${text}\n`;
}

export function cycle(seconds, result = 'no work found') {
  return line(seconds, 'START') + line(seconds, result) + line(seconds, 'END (going idle)');
}

/** Idle cycles that start at these seconds after T0. */
export function cycles(...starts) {
  return starts.map((seconds) => cycle(seconds)).join('');
}
