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
_NO_MEMORY = "out of memory. Use fewer shots, states or workers, or allow more memory."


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
            _print(function(**options), as_json)
        except BrokenPipeError:
            # The reader has left, as `head` does. Click ends quietly on this.
            raise
        except (QwitlabError, OSError, MemoryError) as error:
            _echo(f"error: {_NO_MEMORY if isinstance(error, MemoryError) else error}", sys.stderr)
            sys.exit(2 if isinstance(error, InputError) else 1)

    return run


def _print(result: Any, as_json: bool) -> None:
    text = json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else str(result)
    _echo(text, sys.stdout)


def _echo(text: str, stream: Any) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="replace")
    # Names and sources come from users' files, and must not steer the terminal.
    click.echo(_CONTROL_CHARACTERS.sub("?", text), stream)
