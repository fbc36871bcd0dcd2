"""The command line: parse, call one public function, print."""

from qwitlab.cli import data, hardware, reporting, running, witnesses
from qwitlab.cli.shell import main

__all__ = ["data", "hardware", "main", "reporting", "running", "witnesses"]
