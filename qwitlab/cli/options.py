"""Options that several commands take."""

from collections.abc import Callable
from typing import Any

import click

from qwitlab.model.defaults import ALPHA, BACKEND, MAX_QPU_SECONDS, SHOTS

ALPHA_HELP = "The accepted chance of a false verdict."
witness = click.option("--witness", required=True, metavar="NAME|FILE", help="See: qwitlab list.")
backend = click.option(
    "--backend", default=BACKEND, metavar="NAME|FILE", help="Where shots are taken."
)
state = click.option("--state", metavar="NAME|FILE", help="What to prepare, if not the target.")
target = click.option("--target", metavar="STATE", help="The target of a witness that has none.")
white_noise = click.option("--white-noise", default=0.0, metavar="P", help="The share to mix in.")
shots = click.option(
    "--shots",
    type=int,
    metavar="N",
    help=f"For one state, over all settings.  [default: {SHOTS}; on hardware, as predicted]",
)
alpha = click.option("--alpha", default=ALPHA, help=ALPHA_HELP)
seed = click.option("--seed", type=int, help="Makes the run repeat exactly.")
out = click.option(
    "--out",
    metavar="DIR",
    help="The run folder; an interrupted run in it is finished.  [default: a new one in runs/]",
)
workers = click.option("--workers", type=int, metavar="N", help="Processes.  [default: one a core]")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster instead."
)
checks = click.option(
    "--checks", default=0, metavar="K", help="GHZ: post-select on up to K parity checks."
)
mitigate = click.option(
    "--mitigate",
    is_flag=True,
    help="Add a readout-mitigated estimate; it never changes the verdict.",
)


def whole_numbers(text: str) -> list[int]:
    """Read a list such as 3,4,5."""
    try:
        return [int(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise ValueError(f"{text!r} is not a list of whole numbers such as 3,4,5,6.") from None


qubits = click.option(
    "--qubits", type=whole_numbers, metavar="Q,Q,…", help="Use only these physical qubits."
)
_HARDWARE = (
    qubits,
    click.option("--dynamical-decoupling", is_flag=True, help="On hardware, pulse waiting qubits."),
    click.option(
        "--max-qpu-seconds", default=MAX_QPU_SECONDS, metavar="S", help="The cap on paid time."
    ),
    click.option("--dry-run", is_flag=True, help="Only show the cost and result on hardware."),
)


def hardware(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of a command that can run on IBM's hardware."""
    for option in reversed(_HARDWARE):
        function = option(function)
    return function
