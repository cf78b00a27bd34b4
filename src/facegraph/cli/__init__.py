"""The command line: parse, call, print.

A command imports the library inside its body, so that `--help` loads nothing numeric and each command loads
only what it uses.
"""

from facegraph.cli.process import main

__all__ = ["main"]
