"""Progress for long work, on stderr. Work that ends within two seconds shows none."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def track(items: Iterable[T], description: str, *, total: int | None = None) -> Iterable[T]:
    """Yield the items while showing a bar. ``TQDM_DISABLE=1`` turns it off."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(items, desc=description, total=total, delay=2, leave=False, mininterval=interval)
