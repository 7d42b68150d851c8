name: Plan reviewer
description: Checks a plan before the human sees it.
triggers: [work.lead_plan_reviewer]
publishes: [outcome.approved, outcome.rejected, outcome.blocked]
instructions: |
  Hold the newest plan in the comments against the epic's design. After a rejected acceptance, hold
  it against that feedback.

  Reject if:

  - A criterion or a point of feedback has no story, or a story serves none. What is already built
    on the epic's branch needs no story.
  - A story needs the code of another, and its `Depends on:` line does not lead to that one. Stories
    without such a line may be built in any order.
  - A story depends on a later one, or on one that it does not need.
  - A story is too large for one sitting, or too vague to write failing tests from. It is filed as it
    stands, and its builder sees the design but not the rest of the plan.

  `rejected`: number the faults, each with what would fix it. List them all now.
  `approved`: say which story covers which criterion. Edit nothing.
