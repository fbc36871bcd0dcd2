"""Commands that take shots, or plan them."""

from typing import Any

import click

import qwitlab
from qwitlab.cli import options as shared
from qwitlab.cli.shell import command
from qwitlab.model.defaults import POWER


@command("measure")
@shared.witness
@shared.backend
@shared.state
@shared.target
@shared.white_noise
@shared.shots
@shared.alpha
@shared.seed
@shared.out
def _measure(**options: Any) -> Any:
    """Prepare a state, measure a witness and give a verdict."""
    return qwitlab.measure(**options)


@command("plan")
@shared.witness
@shared.backend
@shared.state
@shared.target
@shared.white_noise
@shared.alpha
@click.option("--power", default=POWER, help="The wanted chance of the verdict genuine.")
def _plan(**options: Any) -> Any:
    """Predict the shots that a verdict needs, without spending any."""
    return qwitlab.plan(**options)
