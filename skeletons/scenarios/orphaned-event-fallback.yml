name: An event that no hat takes goes to Ralph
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
    writes:
      events:
        - { topic: unknown.event, payload: The schema has no users table }
  - hat: ralph
    prompt_contains: [unknown.event, The schema has no users table]
    writes:
      scratchpad: |
        - [x] Add a login form

expect:
  completion: true
  iterations: 3
  events: [build.task, unknown.event]
