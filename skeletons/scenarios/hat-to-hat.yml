name: One hat triggers another without Ralph in between
config:
  hats:
    builder:
      triggers: [build.task]
      publishes: [review.request]
    reviewer: '@base/reviewer'

iterations:
  - hat: ralph
    writes:
      events:
        - { topic: build.task, payload: Add a login form }
  - hat: builder
    writes:
      events:
        - { topic: review.request, payload: Please read login.html }
  - hat: reviewer
    prompt_contains: Please read login.html
    writes:
      events:
        - { topic: review.approved }
  - hat: ralph
    output: LOOP_COMPLETE

expect:
  completion: true
  iterations: 4
  events: [build.task, review.request, review.approved]
