import type { Board } from '../../board/board.js';
import { historyOf } from '../../history/history.js';
import { oneLine, truncate } from '../../support/text.js';

/** One turn in a rehearsal, for whoever watches. */
export interface Beat {
  actor: 'human' | 'team';
  /** Starts with the issue's number. */
  text: string;
}

/** Tells what happened from what is on the board, so it cannot tell of what did not. */
export class BoardNarrator {
  private readonly told = new Map<number, number>();

  constructor(
    private readonly board: Board,
    private readonly tell: (beat: Beat) => void,
  ) {}

  /** The moves since the last call, issue by issue. */
  async catchUp(): Promise<void> {
    for (let number = 1; ; number++) {
      const issue = await this.board.issue(number);
      if (!issue) return;
      const history = historyOf(issue);
      const news = history.slice(this.told.get(number));
      const moves = news.filter(({ from, to }) => to && from !== to);
      this.told.set(number, history.length);
      const statuses = [moves[0]?.from, ...moves.map(({ to }) => to)].filter(Boolean);
      if (moves.length > 0)
        this.tell({ actor: 'team', text: `#${number} ${statuses.join(' → ')}` });
      for (const { before, after } of news.flatMap(({ demo }) => demo ?? [])) {
        const [was, is] = [before, after].map((side) => truncate(oneLine(side?.output ?? ''), 30));
        if (after)
          this.tell({ actor: 'team', text: `#${number} demo: "${was}" before, "${is}" after` });
      }
    }
  }
}
