"""The command that presents a run."""

from typing import Any

import click

import qwitlab
from qwitlab.cli.shell import command


@command("report")
@click.argument("run")
@click.option("--out", metavar="FILE", help="The page.  [default: RUN/report.html]")
@click.option(
    "--plots", multiple=True, metavar="png,svg,pdf", help="Also write each plot in these formats."
)
@click.option("--tables", is_flag=True, help="Also write each table as CSV.")
def _report(**options: Any) -> Any:
    """Write a run as one HTML page, with plots and a methods paragraph."""
    return qwitlab.report(**options)
