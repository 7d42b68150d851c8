description: One generalist takes epics, stories, bugs, docs and chores to merged code, past your three gates.
