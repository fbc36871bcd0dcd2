"""Checks on the numbers that more than one designer takes."""

from numbers import Real

from qwitlab.model.errors import InputError


def checked_share(value: float, name: str) -> float:
    """Return a number from 0 up to, but not including, 1."""
    if not isinstance(value, Real) or not 0 <= float(value) < 1:
        raise InputError(
            f"{name} is {value!r}. It must be at least 0 and less than 1, so write 2% as 0.02."
        )
    return float(value)
