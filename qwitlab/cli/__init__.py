"""The command line: parse, call one public function, print."""

from qwitlab.cli import data, reporting, running, witnesses
from qwitlab.cli.shell import main

__all__ = ["data", "main", "reporting", "running", "witnesses"]
