name: Ralph delegates to a hat, and closes when it is done
config:
  hats:
    builder: '@base/builder'

iterations:
  - hat: ralph
    prompt_contains: [builder, build.task]
    writes:
      events:
        - { topic: build.task, payload: Add a login form }
  - hat: builder
    prompt_contains: Add a login form
    writes:
      events:
        - { topic: build.done, payload: The form is in login.html }
  - hat: ralph
    prompt_contains: The form is in login.html
    output: LOOP_COMPLETE

expect:
  completion: true
  iterations: 3
  events: [build.task, build.done]
