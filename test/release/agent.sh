#!/bin/sh
# A custom command as the manual of release 1.1.0 describes one. BOX is the test's folder, and
# MEMBER the member's name; both come from `env` in ralph.yml. As `claude`, it also reports a cost.
set -e
case $1 in --version | --help) echo 2.1.358; exit ;; esac
prompt=$(cat)
issue=${prompt#*Work on issue #}
issue=${issue%%[!0-9]*}
step="$issue $BOTMINTER_HAT"
echo "$step $MEMBER $(date -u +%F)" >>"$BOX/calls"
printf %s "$prompt" >"$BOX/prompts/$issue-$BOTMINTER_HAT"

# A member is named for the moment at which it is to die. Only a release leaves that file.
dies() { [ "$MEMBER" = "$1" ] && [ -e "$BOX/member.pid" ]; }
kill_member() {
  kill -9 "$(cat "$BOX/member.pid")"
  exit
}
finish() {
  echo "Report of $step." >.ralph/report.md
  ralph emit "outcome.$1"
}
design=team-repo/projects/app/knowledge/designs/epic-$issue.md

case $BOTMINTER_HAT in
  dev_code_reviewer)
    echo '{"topic":"outcome.approved"}' >>"$RALPH_EVENTS_FILE"
    echo '{"type":"result","subtype":"success","is_error":false,"result":"Fine.","total_cost_usd":0.25}'
    ;;
  qe_verifier | lead_design_reviewer) finish approved ;;
  qe_test_designer)
    echo "test $issue" >"code/app/test-$issue.txt"
    finish done
    ;;
  dev_implementer)
    [ "$issue" != 1 ] || ralph tools memory add 'The build needs the blue flag.'
    if dies in-code; then
      echo 'first half' >"code/app/story-$issue.txt"
      kill_member
    fi
    echo "story $issue" >>"code/app/story-$issue.txt"
    finish done
    ! dies after-code || kill_member
    ! dies in-checks || touch "$BOX/kill-in-the-checks"
    ;;
  arch_designer)
    mkdir -p "${design%/*}"
    if dies in-design; then
      echo 'first half' >"$design"
      kill_member
    fi
    # The prompt names a draft by its path, in backticks.
    draft=$(printf %s "$prompt" | grep -o "[^\` ]*/epic-$issue\.md" | grep set-aside | head -n 1)
    { [ -z "$draft" ] || cat "$draft"; echo "design $issue"; } >"$BOX/design-$issue"
    cp "$BOX/design-$issue" "$design"
    finish done
    ! dies after-design || kill_member
    ! dies at-board || touch "$BOX/kill-at-the-board"
    ;;
  *) exit 1 ;;
esac
