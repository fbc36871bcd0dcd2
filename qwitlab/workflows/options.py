"""Checks on the numbers that several commands take."""

import secrets
from numbers import Integral, Real

from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_SHOTS, require_at_most


def checked_shots(shots: int) -> int:
    """Return a whole, positive number of shots within the limit."""
    if not isinstance(shots, Real) or not shots >= 1 or shots % 1:
        raise InputError(f"shots is {shots!r}. It must be a positive whole number.")
    require_at_most(int(shots), MAX_SHOTS, "shots")
    return int(shots)


def checked_alpha(alpha: float) -> float:
    """Return a significance level."""
    if not isinstance(alpha, Real) or not 1e-299 <= alpha < 0.5:
        raise InputError(
            f"alpha is {alpha!r}. It is the accepted chance of a false verdict, so it must lie "
            "between 0 and 0.5; 0.001 is usual."
        )
    return float(alpha)


def checked_noise(white_noise: float) -> float:
    """Return a share of white noise."""
    if not isinstance(white_noise, Real) or not 0 <= float(white_noise) <= 1:
        raise InputError(
            f"white noise is {white_noise!r}. It is a share from 0 to 1, so write 10% as 0.1."
        )
    return float(white_noise)


def checked_seed(seed: int | None) -> int:
    """Return the seed, or draw one, so that every run can be repeated."""
    if seed is None:
        return secrets.randbits(32)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed is {seed!r}. It must be a whole number, 0 or more.")
    return int(seed)
