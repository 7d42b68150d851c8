import { waitFor } from './sandbox.js';

export const ASSISTANT = 'human-assistant';
export const WORKSPACE = `workspace-${ASSISTANT}`;
export const RALPH_YML = `team/${ASSISTANT}/ralph.yml`;

/** The result line of each whole cycle in a workspace's poll log. */
export function scanResults(box, workspace = WORKSPACE) {
  const path = `${workspace}/poll-log.txt`;
  const log = box.exists(path) ? box.read(path) : '';
  return [...log.matchAll(/START\n\S+ — board\.scan — (.*)\n.*END \(going idle\)\n/g)].map(
    ([, result]) => result,
  );
}

/** Waits for a cycle, later than the first `after`, whose result matches. */
export function waitForScan(box, pattern = /./, { after = 0, workspace = WORKSPACE } = {}) {
  return waitFor(`a scan that says ${pattern}`, () =>
    scanResults(box, workspace)
      .slice(after)
      .find((result) => pattern.test(result)),
  );
}

export function issueFile(number, title, status = 'po:triage') {
  const front = { number, title, state: 'open', labels: ['kind/epic', `status/${status}`] };
  const text = `---\n${JSON.stringify({ ...front, created: '2026-03-01T09:00:00Z' })}\n---\n`;
  return { [`.github-sim/issues/${number}.md`]: text };
}

/** A member's ralph.yml that scans every second, with a shell line as its agent. */
export function quickLoop({ agent = 'true', loop = {}, hats = {} } = {}) {
  return JSON.stringify({
    event_loop: {
      cooldown_delay_seconds: 1,
      starting_event: 'board.scan',
      persistent: true,
      ...loop,
    },
    cli: { backend: 'custom', command: 'sh', args: ['-c', agent], prompt_mode: 'stdin' },
    hats: {
      board_scanner: {
        name: 'Scanner',
        description: 'Scans.',
        triggers: ['board.scan', 'board.rescan'],
      },
      ...hats,
    },
  });
}
