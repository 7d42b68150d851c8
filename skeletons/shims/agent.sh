#!/bin/sh
# What an agent of the built-in loop may call. botminter writes this file anew for each run.
export BOTMINTER_AGENT=1
case "$1 $2" in
  'emit '* | 'tools '* | 'board list' | 'board show' | '--version ') exec {{botminter}} "$@" ;;
esac
offer='emit TOPIC [PAYLOAD], tools memory|task|skill|interact, board list, board show N'
case "$1" in
  '' | help | -h | --help) echo "An agent may run: $offer" ;;
  *)
    echo "Error: an agent may not run that. Report with an event, and the loop acts on it. On offer: $offer" >&2
    exit 1
    ;;
esac
