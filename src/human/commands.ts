export const COMMANDS = [
  { command: 'status', description: 'What I am doing' },
  { command: 'stop', description: 'Stop me' },
  { command: 'help', description: 'How to talk to me' },
];

export const HELP = [
  'Answer a question with one of its choices or in your own words. Anything else that you write is guidance for my next step.',
  ...COMMANDS.map(({ command, description }) => `/${command}: ${description}`),
].join('\n');
