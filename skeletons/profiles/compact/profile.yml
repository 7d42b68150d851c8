description: One generalist takes epics, stories, bugs and docs to merged code, past your three gates.
