"""What every source of counts is first reduced to, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qwitlab.model.limits import require_at_most

MAX_COUNTS_BYTES = 2**30
MAX_BATCHES = 100_000
MAX_ENTRIES = 30_000_000
"""Outcomes listed: one for each shot of a per-shot list, and one for each key otherwise."""
MAX_BITS = 2**30
"""Outcomes listed, times their bits."""


@dataclass(frozen=True, eq=False)
class Batch:
    """The outcomes of one circuit, as the user wrote them.

    Attributes:
        setting: A label or a list of directions. None if the source does not say.
        outcomes: Bit strings, or numbers that stand for them.
        weights: Each outcome's count or probability. None if each is one shot.
    """

    setting: Any
    outcomes: Sequence[Any]
    weights: Sequence[Any] | None = None


def require_room(entries: int, width: int, name: str) -> None:
    """Refuse more outcomes than the limits allow."""
    remedy = "Add up equal outcomes of a setting into one count."
    require_at_most(entries, MAX_ENTRIES, f"outcomes listed in {name}", remedy)
    require_at_most(entries * width, MAX_BITS, f"bits listed in {name}", remedy)


def excerpt(value: Any) -> str:
    """Quote a user's value, briefly.

    >>> excerpt("01"), len(excerpt(list(range(99))))
    ("'01'", 70)
    """
    text = repr(value)
    return text if len(text) <= 70 else text[:69] + "…"
