/** The events that a scan deals with itself, and that therefore need no hat. */
export const SCANNER_TOPICS = ['board.report', 'board.act', 'board.idle', 'outcome.*'];
