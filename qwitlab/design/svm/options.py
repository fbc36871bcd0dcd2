"""The limits of the SVM pipeline, and checks on the numbers that its stages take."""

from numbers import Real

import numpy as np

from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_count as checked_count

MAX_SVM_QUBITS = 6
"""Training, retraining and elimination. There are 6ⁿ⁺¹ training states and 4ⁿ features."""

MAX_OPTIMISER_QUBITS = 7
"""The mixed-state optimiser."""

MAX_TRAINING_STATES = 10**6


def checked_positive(value: float, name: str) -> float:
    """Return a finite number above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} is {value!r}. It must be a finite number above 0.")
    return float(value)


def generator(seed: int) -> np.random.Generator:
    """Return the source of randomness for a seed."""
    return np.random.default_rng(checked_count(seed, "seed", least=0))
