"""Fit the scores, the shares of the shots and the test to a predicted state."""

import numpy as np

from qwitlab.model.forecast import Forecast
from qwitlab.model.order import Array
from qwitlab.model.plan import Procedure
from qwitlab.model.witness import State, Witness
from qwitlab.schemes.forecast import forecast, state_vector
from qwitlab.schemes.pauli import scheme_of
from qwitlab.schemes.rows import allocate
from qwitlab.stats.strategy import choose_strategy, neyman_shares

_LEAST_NOISE = 0.02
"""Assumed even on an ideal device, so that no setting is starved for seeming certain."""
_BALANCING_ROUNDS = 4


def predicted_noise(white_noise: float, success: float) -> float:
    """Return the share of white noise to plan for, counting each device error as white noise."""
    return max(1 - (1 - white_noise) * success, _LEAST_NOISE)


def balance(witness: Witness, state: State, noise: float) -> tuple[Forecast, Array]:
    """Return the predicted scores, and the settings' shares of the shots.

    A Pauli term's weight in each setting follows the shares, which follow the variances, so the
    two are iterated.
    """
    amplitudes, shares = state_vector(state), np.ones(witness.num_settings)
    for _ in range(1 if witness.scheme else _BALANCING_ROUNDS):
        predicted = forecast(scheme_of(witness, shares), amplitudes)
        shares = neyman_shares(predicted, noise)
    return predicted, shares


def tune(
    witness: Witness,
    state: State,
    *,
    shots: int,
    white_noise: float = 0.0,
    success: float = 1.0,
    max_rows: int = 10**6,
) -> Procedure:
    """Return the procedure that suits a state.

    Args:
        witness: What to measure.
        state: What the device is asked to prepare.
        shots: In total.
        white_noise: The share mixed in on purpose.
        success: The predicted chance that the device makes no error.
        max_rows: How many different circuits the device can run for one state.
    """
    noise = predicted_noise(white_noise, success)
    predicted, shares = balance(witness, state, noise)
    sizes = allocate(shares, shots, witness.num_qubits, white_noise=white_noise, max_rows=max_rows)
    strategy = choose_strategy(
        predicted, noise, sizes, witness.bounds.biseparable, block_size=shots / sizes.sum()
    )
    return Procedure(witness, predicted.scheme, sizes, shots, strategy)
