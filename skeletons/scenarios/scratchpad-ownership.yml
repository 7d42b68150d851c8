name: Ralph makes the scratchpad, and hats read and update it
config:
  hats:
    builder: '@base/builder'

iterations:
  - hat: ralph
    writes:
      scratchpad: |
        - [ ] Add a login form
        - [ ] Add single sign-on
      events:
        - { topic: build.task, payload: Take the first item }
  - hat: builder
    prompt_contains: '- [ ] Add a login form'
    writes:
      scratchpad: |
        - [x] Add a login form
        - [ ] Add single sign-on
      events:
        - { topic: build.done }
  - hat: ralph
    prompt_contains: '- [x] Add a login form'
    writes:
      scratchpad: |
        - [x] Add a login form
        - [~] Add single sign-on (not needed)
    output: LOOP_COMPLETE

expect:
  completion: true
  iterations: 3
  scratchpad: ['[x] Add a login form', '[~] Add single sign-on']
