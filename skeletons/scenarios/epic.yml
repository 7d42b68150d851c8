name: An epic, from idea to merged code
description: The human rejects one design, then passes all three gates.
profile: compact

project:
  name: greeter
  checks: [sh test.sh]
  files:
    greet.sh: |
      echo "Hello, world"
    test.sh: |
      set -e
      test "$(sh greet.sh)" = "Hello, world"

board:
  - kind: epic
    title: Greet people by name
    body: The greeter should use the name that it is given.

human:
  - { issue: 1, at: po:design-review, say: 'Rejected: say what happens without a name' }
  - { issue: 1, at: po:design-review, say: Approved }
  - { issue: 1, at: po:plan-review, say: LGTM }
  - { issue: 1, at: po:accept, say: Approved }

iterations:
  - hat: po_triage
    outcome: accepted
    report: A caller passes a name and is greeted by it. Other languages are out of scope.
  - hat: arch_designer
    writes:
      files:
        team-repo/projects/greeter/knowledge/designs/epic-1.md: |
          # Greet people by name

          greet.sh takes the name as its first argument.
    outcome: done
    report: The name is the first argument.
  - hat: lead_design_reviewer
    outcome: approved
    report: It is as simple as it can be.
  - hat: arch_designer
    prompt_contains: say what happens without a name
    writes:
      files:
        team-repo/projects/greeter/knowledge/designs/epic-1.md: |
          # Greet people by name

          greet.sh takes the name as its first argument. Without one, it greets the world.

          ## Security

          The name is printed and never run.

          ## Acceptance criteria

          1. Given the name Earth, when greet.sh runs, then it prints "Hello, Earth".
          2. Given no name, when greet.sh runs, then it prints "Hello, world".
    outcome: done
    report: Without a name it greets the world, as it does today.
  - hat: lead_design_reviewer
    outcome: approved
    report: The feedback is met by criterion 2.
  - hat: arch_planner
    outcome: done
    report: One story, "Take the name as an argument", for criteria 1 and 2.
  - hat: lead_plan_reviewer
    outcome: approved
    report: The story covers both criteria.
  - hat: arch_breakdown
    outcome: done
    report: |
      Filed as planned.

      # story: Take the name as an argument
      With a name, greet.sh greets it. Without one, it greets the world.
  - hat: qe_test_designer
    run: |
      cd code/greeter
      echo 'test "$(sh greet.sh Earth)" = "Hello, Earth"' >>test.sh
      git commit -qam 'Test the greeting by name'
    outcome: done
    report: test.sh covers both criteria, and fails on the first.
  - hat: dev_implementer
    run: |
      cd code/greeter
      printf "%s\n" 'printf "Hello, %s\n" "${1:-world}"' >greet.sh
      git commit -qam 'Greet by name'
    outcome: done
    report: greet.sh prints its first argument, or "world".
  - hat: dev_code_reviewer
    outcome: approved
    report: The name is quoted, and is no part of the format.
  - hat: qe_verifier
    run: |
      cd code/greeter && sh test.sh
      echo 'sh greet.sh Earth' >"$BOTMINTER_DEMO"
    outcome: approved
    report: Both criteria pass.

expect:
  issues:
    1: { status: done, state: closed, comments: Merged into the default branch }
    2: { status: done, state: closed, comments: 'Merged into the branch of #1' }
  code:
    greet.sh: '${1:-world}'
  team_files:
    projects/greeter/knowledge/designs/epic-1.md: Without one, it greets the world.
