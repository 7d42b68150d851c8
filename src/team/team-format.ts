// Apart from the schema, so that finding a team does not load the parsers.
import { UserError } from '../support/errors.js';

/** The format that this release writes. Since 2, the notes on the board are typed steps. */
export const TEAM_FORMAT = 2;

export const NEWER_TEAM = 'This team was written by a newer botminter. Install the newest release.';

/** Unlike a broken file, a newer format has no last good version to go on with. */
export class NewerTeamError extends UserError {
  constructor() {
    super(NEWER_TEAM);
  }
}
