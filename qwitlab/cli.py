"""The command line: parse, call one public function, print."""

import io
import json
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import qwitlab
from qwitlab.model.defaults import ALPHA, BACKEND, SHOTS
from qwitlab.model.errors import InputError, QwitlabError

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(qwitlab.__version__)
def main() -> None:
    """Certify genuine multipartite entanglement, with proven bounds.

    Start with: qwitlab measure --witness w4_28 --backend aer_noisy
    """


def _command(name: str) -> Callable[[Callable[..., Any]], click.Command]:
    """Register a function that returns a result, and handle its printing and its errors."""

    def register(function: Callable[..., Any]) -> click.Command:
        @wraps(function)
        def run(as_json: bool, **options: Any) -> None:
            try:
                result = function(**options)
            except (QwitlabError, OSError) as error:
                _echo(f"error: {error}", sys.stderr)
                sys.exit(2 if isinstance(error, InputError) else 1)
            text = (
                json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else str(result)
            )
            _echo(text, sys.stdout)

        command = main.command(name)(run)
        return click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(
            command
        )

    return register


def _echo(text: str, stream: Any) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="replace")
    # Names and sources come from users' files, and must not steer the terminal.
    click.echo(_CONTROL_CHARACTERS.sub("?", text), stream)


_target = click.option("--target", metavar="STATE", help="The target of a witness that has none.")
_ALPHA_HELP = "The accepted chance of a false verdict."


@_command("measure")
@click.option("--witness", required=True, metavar="NAME|FILE", help="See: qwitlab list.")
@click.option("--backend", default=BACKEND, metavar="NAME|FILE", help="Where the shots are taken.")
@click.option("--state", metavar="NAME|FILE", help="What to prepare, if not the witness's target.")
@_target
@click.option("--white-noise", default=0.0, metavar="P", help="The share of white noise to mix in.")
@click.option("--shots", default=SHOTS, metavar="N", help="In total, over all settings.")
@click.option("--alpha", default=ALPHA, help=_ALPHA_HELP)
@click.option("--seed", type=int, help="Makes the run repeat exactly.")
@click.option("--out", metavar="DIR", help="The run folder.  [default: a new one in runs/]")
def _measure(**options: Any) -> Any:
    """Prepare a state, measure a witness and give a verdict."""
    return qwitlab.measure(**options)


@_command("audit")
@click.argument("witness")
@_target
@click.option("--seed", default=0, help="For the search for the worst states.")
@click.option("--out", metavar="FILE", help="Save the witness with its certificate, as JSON.")
def _audit(**options: Any) -> Any:
    """Prove a witness's bounds, and find states that attain them."""
    return qwitlab.audit(**options)


@_command("analyse")
@click.argument("run")
@click.option("--alpha", type=float, help=f"{_ALPHA_HELP}  [default: the run's own]")
def _analyse(**options: Any) -> Any:
    """Repeat a saved run's analysis, offline."""
    return qwitlab.analyse(**options)


@_command("list")
@click.argument("kind", required=False, metavar="[witnesses|states|backends]")
def _list(**options: Any) -> Any:
    """Show the witnesses, states and backends."""
    return qwitlab.catalogue(**options)
