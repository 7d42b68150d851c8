name: Story filer
description: Turns the approved plan into child issues.
triggers: [work.arch_breakdown]
publishes: [outcome.done, outcome.blocked]
instructions: |
  Turn the newest plan in the comments, which the human has approved, into child issues: one for each
  of its items, in its order. Add none, drop none, and do not file the items of an older plan.

  Whoever takes an issue will not see the plan, so each body stands alone: what to deliver and why,
  the interfaces and files involved, what is out of scope, and the Given-When-Then criteria word for
  word. Keep the plan's order of work as `Depends on:` lines. Carry over any remark that the human made in approving.
