"""Predict a scheme's scores from the intended state, before any shot."""

import numpy as np
from qiskit.quantum_info import Statevector

from qwitlab.model.forecast import Forecast
from qwitlab.model.limits import MAX_STATEVECTOR_QUBITS
from qwitlab.model.order import Array, all_outcomes, apply_local, polar_angles
from qwitlab.model.scheme import Scheme
from qwitlab.model.witness import State


def state_vector(state: State) -> Array | None:
    """Return the state's amplitudes, or None if there are too many."""
    return Statevector(state.circuit).data if state.num_qubits <= MAX_STATEVECTOR_QUBITS else None


def forecast(scheme: Scheme, amplitudes: Array | None) -> Forecast:
    """Predict the scores for a pure state.

    Without amplitudes, the state is taken to earn each setting's lowest score. That is exact for
    the targets of the witnesses that exist at such sizes, which are built from stabilisers.
    """
    white = [score.uniform() for score in scheme.scores]
    ideal = []
    outcomes = None if amplitudes is None else all_outcomes(scheme.num_qubits)
    for setting, score, uniform in zip(scheme.settings, scheme.scores, white, strict=True):
        if amplitudes is None or outcomes is None:
            lowest = uniform * (score.values == score.values.min())
            ideal.append(lowest / lowest.sum())
        else:
            rotated = apply_local(amplitudes[None], eigenbasis(setting)[None])[0]
            ideal.append(np.bincount(score.index(outcomes), np.abs(rotated) ** 2, len(uniform)))
    return Forecast(
        scheme,
        np.repeat(np.arange(len(white)), [len(uniform) for uniform in white]),
        np.concatenate([score.values for score in scheme.scores]),
        np.concatenate(ideal),
        np.concatenate(white),
    )


def eigenbasis(directions: Array) -> Array:
    """Return, for each direction, the unitary whose rows are its +1 and −1 eigenvectors' bras."""
    theta, phi = polar_angles(directions)
    cos, sin, phase = np.cos(theta / 2), np.sin(theta / 2), np.exp(-1j * phi)
    return np.stack([np.stack([cos, sin * phase], -1), np.stack([sin, -cos * phase], -1)], -2)
