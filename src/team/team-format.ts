// Apart from the schema, so that finding a team does not load the parsers.

/** The newest layout of a team repo that this release reads and writes. */
export const TEAM_FORMAT = 1;
