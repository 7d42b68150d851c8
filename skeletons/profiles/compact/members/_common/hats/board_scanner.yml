name: Board scanner
description: Reads the board, moves issues and starts the next hat.
triggers: [board.scan, outcome.*, board.rescan]
publishes: [board.rescan, work.*]
default_publishes: board.rescan
# Code wears this hat. A model reads the instructions only on the ralph engine.
instructions: |
  Run `botminter board scan`, once. It applies the last outcome, scans the board, writes the
  poll log and queues the next event.

  - If it printed a line that starts with `Queued`, stop at once.
  - If not, run `ralph emit board.rescan "$(date -u +%FT%TZ)" >/dev/null`, and stop.

  Do nothing else. Never edit the board or the poll log, and never print LOOP_COMPLETE.
