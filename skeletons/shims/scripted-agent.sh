#!/bin/sh
# Stands in for a model in a rehearsal. It plays the first unused step that is written for its hat.
# The steps lie beside this file, and each call leaves its prompt and its hat there.
here=${0%/*}

# With noclobber, only one of several agents can create a file.
claim() { [ ! -e "$1" ] && (set -C && true >"$1") 2>/dev/null; }

call=1
until claim "$here/calls/$call.hat"; do
  [ -e "$here/calls/$call.hat" ] || exit 1
  call=$((call + 1))
done
record=$here/calls/$call
printf %s "$BOTMINTER_HAT" >"$record.hat"
cat >"$record.prompt"

for step in "$here"/steps/*; do
  [ -d "$step" ] || continue
  read -r hat <"$step/hat"
  [ "$hat" = "$BOTMINTER_HAT" ] || continue
  [ ! -e "$step/when" ] || grep -qF -f "$step/when" "$record.prompt" || continue
  [ -e "$step/repeat" ] || claim "$step/used" || continue
  printf %s "${step##*/}" >"$record.step"
  . "$step/play"
done
echo "The scenario has no step left for the hat '$BOTMINTER_HAT'." >&2
exit 1
