"""What all commands share: printing results and errors, and exit codes."""

import io
import json
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import qwitlab
from qwitlab.model.errors import InputError, QwitlabError

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(qwitlab.__version__)
def main() -> None:
    """Certify genuine multipartite entanglement, with proven bounds.

    Start with: qwitlab measure --witness w4_28 --backend aer_noisy
    """


def command(name: str) -> Callable[[Callable[..., Any]], click.Command]:
    """Register a function that returns a result, and handle its printing and its errors."""

    def register(function: Callable[..., Any]) -> click.Command:
        registered = main.command(name)(printing(function))
        return click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")(
            registered
        )

    return register


def printing(function: Callable[..., Any]) -> Callable[..., None]:
    """Wrap a function so that it prints its result or its error."""

    @wraps(function)
    def run(as_json: bool, **options: Any) -> None:
        try:
            result = function(**options)
        except (QwitlabError, OSError) as error:
            _echo(f"error: {error}", sys.stderr)
            sys.exit(2 if isinstance(error, InputError) else 1)
        text = json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else str(result)
        _echo(text, sys.stdout)

    return run


def _echo(text: str, stream: Any) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="replace")
    # Names and sources come from users' files, and must not steer the terminal.
    click.echo(_CONTROL_CHARACTERS.sub("?", text), stream)
