name: A hat that prints the completion promise does not end the run
config:
  hats:
    builder:
      triggers: [build.task]
      publishes: [build.done]

iterations:
  - hat: ralph
    writes:
      events:
        - { topic: build.task, payload: Add a login form }
  - hat: builder
    output: LOOP_COMPLETE
  - hat: ralph
    output: LOOP_COMPLETE

expect:
  completion: true
  iterations: 3
