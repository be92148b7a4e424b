"""The rt-platform command. Each command imports its libraries late, so that --help is quick."""
