"""Commands that bring data in and take it out."""

from typing import Any

import click

import qwitlab
from qwitlab.cli import options as shared
from qwitlab.cli.shell import command


@command("analyse")
@click.argument("run")
@click.option("--alpha", type=float, help=f"{shared.ALPHA_HELP}  [default: the run's own]")
def _analyse(**options: Any) -> Any:
    """Repeat a saved run's analysis, offline."""
    return qwitlab.analyse(**options)


@command("export")
@click.argument("witness")
@click.option(
    "--format", required=True, metavar="matrix|csv", help="A dense .npy array, or Pauli terms."
)
@click.option("--out", required=True, metavar="FILE", help="The new file.")
def _export(**options: Any) -> Any:
    """Write a witness for other tools."""
    return qwitlab.export(**options)
