"""Options that several commands take."""

import click

from qwitlab.model.defaults import ALPHA, BACKEND, SHOTS

ALPHA_HELP = "The accepted chance of a false verdict."
witness = click.option("--witness", required=True, metavar="NAME|FILE", help="See: qwitlab list.")
backend = click.option(
    "--backend", default=BACKEND, metavar="NAME|FILE", help="Where shots are taken."
)
state = click.option("--state", metavar="NAME|FILE", help="What to prepare, if not the target.")
target = click.option("--target", metavar="STATE", help="The target of a witness that has none.")
white_noise = click.option("--white-noise", default=0.0, metavar="P", help="The share to mix in.")
shots = click.option(
    "--shots", default=SHOTS, metavar="N", help="For one state, over all settings."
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
mitigate = click.option(
    "--mitigate",
    is_flag=True,
    help="Add a readout-mitigated estimate; it never changes the verdict.",
)
