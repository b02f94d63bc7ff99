"""The subcommands of `tggan`."""
