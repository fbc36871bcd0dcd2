"""The limits of the SVM pipeline, and checks on the numbers that its stages take."""

from numbers import Integral, Real

import numpy as np

from qwitlab.model.errors import InputError

MAX_SVM_QUBITS = 6
"""Training, retraining and elimination. There are 6ⁿ⁺¹ training states and 4ⁿ features."""

MAX_OPTIMISER_QUBITS = 7
"""The mixed-state optimiser."""

MAX_TRAINING_STATES = 10**6


def checked_count(value: int, name: str, *, least: int = 1) -> int:
    """Return a whole number that is at least ``least``."""
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} is {value!r}. It must be a whole number, {least} or more.")
    return int(value)


def checked_share(value: float, name: str) -> float:
    """Return a number from 0 up to, but not including, 1."""
    if not isinstance(value, Real) or not 0 <= float(value) < 1:
        raise InputError(
            f"{name} is {value!r}. It must be at least 0 and less than 1, so write 2% as 0.02."
        )
    return float(value)


def checked_positive(value: float, name: str) -> float:
    """Return a finite number above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} is {value!r}. It must be a finite number above 0.")
    return float(value)


def generator(seed: int) -> np.random.Generator:
    """Return the source of randomness for a seed."""
    return np.random.default_rng(checked_count(seed, "seed", least=0))
