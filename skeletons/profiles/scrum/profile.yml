description: The compact process split over five roles, so that nobody reviews their own work.
extends: compact
omit: [members/generalist]
