"""The `headdiv` command: one module a subcommand. Heavy imports wait until a command runs."""
