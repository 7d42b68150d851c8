name: With no hats, Ralph does the work and completes
prompt: Write a greeting to hello.txt.

iterations:
  - hat: ralph
    prompt_contains: Write a greeting to hello.txt.
    writes:
      scratchpad: |
        - [ ] Write the greeting
  - hat: ralph
    writes:
      files:
        hello.txt: Hello
      scratchpad: |
        - [x] Write the greeting
    output: LOOP_COMPLETE

expect:
  completion: true
  iterations: 2
  files:
    hello.txt: Hello
