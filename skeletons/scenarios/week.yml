name: A week with the team
description: A question, a review, a steer, a takeover, a revert, a reopened issue and two schedules.
profile: compact

project:
  name: greeter
  checks: [sh test.sh]
  files:
    greet.sh: |
      echo "Hello, ${1:-world}"
    test.sh: |
      sh greet.sh | grep -q world

schedules:
  tests-pass:
    cron: '0 9 * * MON'
    kind: chore
    title: Mend the tests
    unless: sh test.sh
  licence:
    cron: '0 9 * * MON'
    kind: chore
    title: Add a licence
    unless: test -e LICENSE || { echo 'LICENSE is missing'; false; }

board:
  - { kind: research, title: 'Where is the greeting made?' }

human:
  # Monday: the question is answered, and a branch of your own is reviewed.
  - { issue: 1, at: po:answer, say: Thanks }
  - review: { branch: farewell, files: { bye.sh: 'echo Bye $1' } }
  - { issue: 2, at: po:findings, say: Thanks }
  # Tuesday: a chore, which you steer and then take over.
  - file: { kind: chore, title: Say how to use it }
  - { issue: 3, at: po:accept, say: 'Steer: put it in USAGE.md' }
  - { issue: 3, at: po:accept, take: { USAGE.md: 'Run sh greet.sh NAME.' } }
  - { issue: 3, at: po:accept, say: Approved }
  # Wednesday: it was wrong, so code undoes it.
  - { issue: 3, at: done, revert: Nobody finds that file. }
  - { issue: 4, at: po:accept, say: Approved }
  # Thursday: the chore is still wanted.
  - { issue: 3, at: done, reopen: Put it in the README instead. }
  - { issue: 3, at: po:accept, say: Approved }
  # Next Monday: one schedule is spared, and the other files an issue.
  - { days: 7 }
  - { issue: 5, at: po:accept, say: Approved }

iterations:
  - hat: arch_researcher
    outcome: done
    report: In greet.sh:1.
  - hat: dev_branch_reviewer
    prompt_contains: bye.sh
    outcome: done
    report: 'bye.sh:1 The name is not quoted.'
  - hat: dev_implementer
    writes: { files: { code/greeter/HELP.txt: Run greet.sh. } }
    outcome: done
    report: It is in HELP.txt.
  - hat: dev_implementer
    prompt_contains: put it in USAGE.md
    run: cd code/greeter && git mv HELP.txt USAGE.md
    outcome: done
    report: It is in USAGE.md now.
  - hat: dev_implementer
    prompt_contains: Put it in the README instead.
    writes: { files: { code/greeter/README.md: Run sh greet.sh NAME. } }
    outcome: done
    report: It is in the README.
  - hat: dev_implementer
    prompt_contains: LICENSE is missing
    writes: { files: { code/greeter/LICENSE: MIT } }
    outcome: done
    report: The licence is MIT.

expect:
  issues:
    1: { state: closed, comments: 'greet.sh:1' }
    2: { state: closed, comments: The name is not quoted }
    3: { state: closed, comments: has been reopened }
    4: { state: closed, comments: 'Code has undone #3' }
    5: { state: closed }
  code:
    bye.sh: false
    USAGE.md: false
    README.md: sh greet.sh NAME
    LICENSE: MIT
