name: Events come from the events file, and a broken line costs no other
config:
  hats:
    builder:
      triggers: [build.task]
      publishes: [build.done]

iterations:
  - hat: ralph
    writes:
      events:
        - raw: '{"topic": "build.task", "payload": "cut sho'
        - { topic: build.task, payload: { file: login.html } }
  - hat: builder
    prompt_contains: [login.html, cut sho]
    run: ralph emit build.done 'Written with "emit"'
  - hat: ralph
    prompt_contains: Written with "emit"
    output: LOOP_COMPLETE

expect:
  completion: true
  iterations: 3
  events: [build.task, build.done]
