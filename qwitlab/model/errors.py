"""The errors that qwitlab raises. Each message gives the value, the rule and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class QwitlabError(Exception):
    """Something failed. The command line exits with status 1."""


class InputError(QwitlabError, ValueError):
    """A name, number or file cannot be used. The command line exits with status 2."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known name, or nothing if none is close.

    >>> suggestion("w4_82", ["w4_28", "w4_38", "ghz4"])
    " Did you mean 'w4_28'?"
    """
    close = get_close_matches(name.lower(), list(known), n=5, cutoff=0.5)
    if not close:
        return ""
    # Swapped characters are the commonest slip, and difflib ranks them no higher than others.
    best = next((word for word in close if sorted(word) == sorted(name.lower())), close[0])
    return f" Did you mean {best!r}?"


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Build the error for a name that is neither built in nor a file."""
    return InputError(f"unknown {kind} {name!r}.{suggestion(name, known)} See: qwitlab list")
