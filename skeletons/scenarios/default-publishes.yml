name: A hat that emits nothing publishes its default
config:
  hats:
    builder:
      triggers: [build.task]
      publishes: [build.done, build.blocked]
      default_publishes: build.done

iterations:
  - hat: ralph
    writes:
      events:
        - { topic: build.task, payload: Add a login form }
  - hat: builder
    writes:
      files:
        login.html: <form></form>
    output: The form is written.
  - hat: ralph
    output: LOOP_COMPLETE

expect:
  completion: true
  iterations: 3
  events: [build.task, build.done]
