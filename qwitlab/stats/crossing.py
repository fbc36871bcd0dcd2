"""Where a swept ⟨W⟩ reaches a threshold."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from qwitlab.model.estimate import Estimate, Tolerance


def line_crossing(noises: Sequence[float], ends: Sequence[Estimate], threshold: float) -> Tolerance:
    """Return the white noise at which the line through two estimates reaches the threshold.

    ⟨W⟩ is exactly linear in white noise. So if both intervals hold, the true line passes through
    both, and its crossing lies between those of the four extreme lines.
    """
    (near, far), (first, second) = noises, ends

    def crossing(a: float, b: float) -> float:
        if b <= a:
            return float(a < threshold)
        return float(np.clip(near + (threshold - a) * (far - near) / (b - a), 0, 1))

    corners = [crossing(a, b) for a, b in product(first.interval, second.interval)]
    rises = first.interval[1] < second.interval[0]
    interval = (min(corners), max(corners)) if rises else (0.0, 1.0)
    return Tolerance(crossing(first.value, second.value), interval)


def first_crossing(xs: Sequence[float], values: Sequence[float], threshold: float) -> float | None:
    """Interpolate the first x at which the values reach the threshold. None if they never do.

    >>> first_crossing([0, 1, 2], [-3.0, -1.0, 3.0], 0.0)
    1.25
    """
    index = next((k for k, value in enumerate(values) if value >= threshold), None)
    if index is None:
        return None
    span = slice(max(index - 1, 0), index + 1)
    return float(np.interp(threshold, values[span], xs[span]))
