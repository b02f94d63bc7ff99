"""The `tggan` command. Each command imports what it needs when it runs, so help comes at once."""
