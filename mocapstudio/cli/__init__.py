"""The command line. Each command imports its heavy modules when it runs, so that `--help` is quick."""
