"""One module per command. Each imports its work inside `command`, so `--help` stays quick."""
