# yaml-language-server: $schema=../../.schemas/member.schema.json
role: member

# What runs the loop: `builtin`, or `ralph` for ralph-orchestrator's binary.
engine: builtin

# How many issues this member works at once.
# slots: 2

# The most that this member may spend in a UTC day: dollars, or `unlimited`.
# daily_budget_usd: 50

# An SSH key that signs this member's commits to a project.
# signing_key: ~/.ssh/botminter

paused: false
