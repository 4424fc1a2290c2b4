"""The `mpsdiff` command. Each subcommand is a module with `configure` and `main`."""

from harness.cli.commands import add_options, main

__all__ = ["add_options", "main"]
