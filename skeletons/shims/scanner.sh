#!/bin/sh
# The botminter that ralph's agents call. `launch` writes this file anew for each run.
case "$1 $2" in
  'board scan' | 'board list' | 'board show' | 'emit '* | 'tools '*) exec {{botminter}} "$@" ;;
esac
echo 'Error: an agent may not run that. On offer: board scan, board list, board show N, emit, tools' >&2
exit 1
