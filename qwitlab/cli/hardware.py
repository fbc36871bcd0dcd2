"""Commands that send a run to IBM, and tend it afterwards."""

import copy
from pathlib import Path
from typing import Any

import click

import qwitlab
from qwitlab.cli.running import SUBMITTABLE
from qwitlab.cli.shell import command, main, printing
from qwitlab.model.defaults import implied_kind

_run = click.argument("run")


class _Kinds(click.Group):
    """A group whose subcommand may be left out."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in self.commands and Path(args[0], "plan.json").is_file():
            raise click.UsageError(f"to submit what a run lacks, use: qwitlab resume {args[0]}")
        if args and args[0].startswith("-") and args[0] not in ctx.help_option_names:
            given = {word[2:].partition("=")[0] for word in args if word.startswith("--")}
            args = [implied_kind(given), *args]
        return super().parse_args(ctx, args)


@main.group("submit", cls=_Kinds, subcommand_metavar="[COMMAND] [ITS OPTIONS]")
def _submit() -> None:
    """Send a run to IBM and return at once; with --dry-run, only price it.

    It takes the options of the command that you name: by default measure, verify if --states is
    given, or scan if --family is. For example:

    qwitlab submit --witness w4 --backend fake_torino --dry-run
    """


def _submitting(kind: click.Command) -> click.Command:
    twin = copy.copy(kind)
    twin.callback = printing(lambda **options: qwitlab.submit(kind=kind.name, **options))
    return twin


for _kind in SUBMITTABLE:
    _submit.add_command(_submitting(_kind))


@command("status")
@_run
def _status(**options: Any) -> Any:
    """Show where a submitted run's jobs stand."""
    return qwitlab.status(**options)


@command("collect")
@_run
@click.option("--wait", is_flag=True, help="Wait for jobs that are queued or running.")
def _collect(**options: Any) -> Any:
    """Fetch a submitted run's counts and give its verdict."""
    return qwitlab.collect(**options)


@command("cancel")
@_run
def _cancel(**options: Any) -> Any:
    """Cancel a run's unfinished jobs, and keep what has finished."""
    return qwitlab.cancel(**options)


@command("resume")
@_run
@click.option(
    "--max-qpu-seconds", type=float, metavar="S", help="For these jobs.  [default: the run's]"
)
def _resume(**options: Any) -> Any:
    """Submit the jobs that a run lacks: unsent, failed or cancelled ones."""
    return qwitlab.resume(**options)
