// Apart from their schemas, so that naming one of these files loads no parser.

export const LOOP_CONFIG_FILE = 'ralph.yml';
export const PROCESS_FILE = 'process.yml';
export const TEAM_CONFIG_FILE = 'botminter.yml';
export const MEMBER_CONFIG_FILE = 'member.yml';
