name: botminter wake # by this name and the job's, the team does not take it for CI
on: # zizmor: ignore[dangerous-triggers] it checks out and runs nothing of this repo
  issues: { types: [opened, reopened, labeled, assigned, closed] }
  issue_comment: { types: [created] }
  pull_request: { types: [closed] }
  pull_request_review: { types: [submitted] }
  workflow_run: { workflows: [CI], types: [completed], branches: ['botminter/**'] }
permissions: {}
jobs:
  wake:
    name: botminter wake
    # Not for a bot, the team's own comments, or a fork, which gets no secret.
    if: >-
      github.event_name == 'workflow_run' || (github.event.sender.type != 'Bot' &&
      !contains(github.event.comment.body, '<!-- botminter') && !github.event.pull_request.head.repo.fork)
    concurrency: botminter wake
    runs-on: ${{ vars.BOTMINTER_RUNNER || 'ubuntu-latest' }}
    steps:
      - uses: '{{action}}' # zizmor: ignore[unpinned-uses]
        with:
          command: wake
          repository: '{{team}}'
          token: ${{ secrets.BOTMINTER_WAKE_TOKEN }} # zizmor: ignore[secrets-outside-env]
