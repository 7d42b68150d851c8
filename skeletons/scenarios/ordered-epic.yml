name: An epic whose stories build on each other
description: Code files the approved plan, and each story starts once those that it needs are merged.
profile: compact
members:
  - { role: generalist, slots: 2 }

project:
  name: greeter
  checks: [sh test.sh]
  files:
    test.sh: |
      set -e
      for test in tests/*.sh; do sh -e "$test"; done
    tests/start.sh: |
      true

board:
  - kind: epic
    title: Greet and dismiss people by name
    body: We need one command that says hello and one that says goodbye.

human:
  - { issue: 1, at: po:design-review, say: Approved }
  - { issue: 1, at: po:plan-review, say: Approved }
  - { issue: 1, at: po:accept, say: Approved }

iterations:
  - hat: po_triage
    outcome: accepted
    report: Two commands, which treat names alike.
  - hat: arch_designer
    writes:
      files:
        team-repo/projects/greeter/knowledge/designs/epic-1.md: |
          # Greet and dismiss people by name

          name.sh prints the name to use. hello.sh and bye.sh call it.
    outcome: done
    report: Both commands share name.sh.
  - hat: lead_design_reviewer
    outcome: approved
    report: It is as simple as it can be.
  - hat: arch_planner
    outcome: done
    report: |
      The shared part comes first. The two commands can then be built side by side.

      # story 1: Choose the name
      name.sh prints its argument, or "world".

      # story 2: Say hello
      Depends on: story 1

      hello.sh prints "Hello, " and the name.

      # story 3: Say goodbye
      Depends on: story 1

      bye.sh prints "Goodbye, " and the name.
  - hat: lead_plan_reviewer
    outcome: approved
    report: Each story names what it needs.

  - hat: qe_test_designer
    when: 'Title: Choose the name'
    prompt_contains: 'The approved design of #1'
    writes:
      files:
        code/greeter/tests/name.sh: |
          test "$(sh name.sh)" = world
    outcome: done
  - hat: dev_implementer
    when: 'Title: Choose the name'
    writes:
      files:
        code/greeter/name.sh: |
          printf '%s\n' "${1:-world}"
    outcome: done

  # `run` fails the attempt if a story starts without the code that it needs.
  - hat: qe_test_designer
    when: 'Title: Say hello'
    writes:
      files:
        code/greeter/tests/hello.sh: |
          test "$(sh hello.sh Earth)" = "Hello, Earth"
    run: test -f code/greeter/name.sh
    outcome: done
  - hat: dev_implementer
    when: 'Title: Say hello'
    writes:
      files:
        code/greeter/hello.sh: |
          printf 'Hello, %s\n' "$(sh name.sh "$@")"
    outcome: done

  - hat: qe_test_designer
    when: 'Title: Say goodbye'
    writes:
      files:
        code/greeter/tests/bye.sh: |
          test "$(sh bye.sh)" = "Goodbye, world"
    run: test -f code/greeter/name.sh
    outcome: done
  - hat: dev_implementer
    when: 'Title: Say goodbye'
    writes:
      files:
        code/greeter/bye.sh: |
          printf 'Goodbye, %s\n' "$(sh name.sh "$@")"
    outcome: done

  - { hat: dev_code_reviewer, repeat: true, outcome: approved, report: It does what was asked. }
  - { hat: qe_verifier, repeat: true, outcome: approved, report: The tests pass. }

expect:
  issues:
    1: { status: done, comments: [Filed as approved, Merged into the default branch] }
    2: { status: done, comments: 'Merged into the branch of #1' }
    3: { status: done, comments: 'Merged into the branch of #1' }
    4: { status: done, comments: 'Merged into the branch of #1' }
  code:
    name.sh: world
    hello.sh: Hello
    bye.sh: Goodbye
