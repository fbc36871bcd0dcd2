"""Commands that take shots, or plan them."""

from typing import Any

import click

import qwitlab
from qwitlab.cli import options as shared
from qwitlab.cli.shell import command
from qwitlab.model.defaults import CONTROLS, PAID_SCAN_SHOTS, POWER, SCALES, SHOTS, WHITE_NOISES


def take_shots(kind: str, *, dry_run: bool, **options: Any) -> Any:
    """Call the public function of this name, or only price the call."""
    if dry_run:
        return qwitlab.submit(kind=kind, dry_run=True, **options)
    return getattr(qwitlab, kind)(**options)


@command("measure")
@shared.witness
@shared.backend
@shared.state
@shared.target
@shared.white_noise
@shared.shots
@shared.alpha
@shared.mitigate
@shared.checks
@shared.seed
@shared.out
@shared.hardware
def _measure(**options: Any) -> Any:
    """Prepare a state, measure a witness and give a verdict."""
    return take_shots("measure", **options)


@command("verify")
@shared.witness
@shared.backend
@shared.target
@click.option("--states", default=CONTROLS, metavar="N", help="How many random controls.")
@shared.shots
@shared.alpha
@shared.mitigate
@shared.seed
@shared.out
@shared.hardware
@shared.workers
@shared.scheduler
def _verify(**options: Any) -> Any:
    """Try a witness on states that it must not certify."""
    return take_shots("verify", **options)


def _numbers(text: str) -> list[float]:
    return [float(word) for word in text.replace(",", " ").split()]


@command("sweep")
@click.option(
    "--witness",
    required=True,
    multiple=True,
    metavar="NAME|FILE",
    help="Repeat it to compare several.",
)
@shared.backend
@shared.state
@shared.target
@click.option(
    "--white-noise",
    default=",".join(map(str, WHITE_NOISES)),
    type=_numbers,
    metavar="P,P,…",
    help="The shares to mix in.",
)
@click.option(
    "--scales",
    default=",".join(map(str, SCALES)),
    type=_numbers,
    metavar="X,X,…",
    help="Factors on a simulator's own noise; '' for none.",
)
@shared.shots
@shared.alpha
@shared.seed
@shared.out
@shared.hardware
@shared.workers
@shared.scheduler
def _sweep(**options: Any) -> Any:
    """Measure a witness against noise, and find where the verdict is lost."""
    return take_shots("sweep", **options)


@command("scan")
@click.option("--family", required=True, metavar="ghz|cluster|w", help="The states to grow.")
@shared.backend
@click.option(
    "--sizes",
    type=shared.whole_numbers,
    metavar="N,N,…",
    help="The numbers of qubits.  [default: around the predicted limit]",
)
@click.option(
    "--shots",
    type=int,
    metavar="N",
    help=f"For each size.  [default: {SHOTS}; on hardware, {PAID_SCAN_SHOTS}]",
)
@shared.alpha
@shared.checks
@shared.seed
@shared.out
@shared.hardware
@shared.workers
def _scan(**options: Any) -> Any:
    """Find how many qubits a device can genuinely entangle."""
    return take_shots("scan", **options)


@command("plan")
@shared.witness
@shared.backend
@shared.state
@shared.target
@shared.white_noise
@shared.alpha
@click.option("--power", default=POWER, help="The wanted chance of the verdict genuine.")
@shared.qubits
def _plan(**options: Any) -> Any:
    """Predict the shots that a verdict needs, without spending any."""
    return qwitlab.plan(**options)


SUBMITTABLE = (_measure, _verify, _sweep, _scan)
"""The commands that ``qwitlab submit`` offers too."""
