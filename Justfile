set positional-arguments

# Mint a team: just init --repo=PATH --profile=NAME [project=NAME]
[no-cd]
[no-exit-message]
init *args:
    @node {{ quote(justfile_directory() / "dist" / "cli.js") }} init "$@"
