# yaml-language-server: $schema=../../.schemas/member.schema.json
role: member

# What runs the loop: `builtin`, or `ralph` for ralph-orchestrator's binary.
engine: builtin

# The most that this member may spend in a UTC day.
# daily_budget_usd: 20

paused: false
