"""Predict a scheme's scores from the intended state, before any shot."""

from collections.abc import Iterable

import numpy as np
from qiskit.quantum_info import Statevector

from qwitlab.model.forecast import Forecast
from qwitlab.model.limits import MAX_STATEVECTOR_QUBITS
from qwitlab.model.order import Array, all_outcomes, apply_local, polar_angles
from qwitlab.model.scheme import Scheme
from qwitlab.model.witness import State
from qwitlab.schemes.pauli import pauli_expansion, walsh


def state_vector(state: State) -> Array | None:
    """Return the state's amplitudes, or None if there are too many."""
    return Statevector(state.circuit).data if state.num_qubits <= MAX_STATEVECTOR_QUBITS else None


def forecast(scheme: Scheme, amplitudes: Array | None) -> Forecast:
    """Predict the scores for a pure state.

    Without amplitudes, the state is taken to earn each setting's lowest score. That is exact for
    the targets of the witnesses that exist at such sizes, which are built from stabilisers.
    """
    if amplitudes is None:
        lowest = [s.uniform() * (s.values == s.values.min()) for s in scheme.scores]
        return _collect(scheme, [weights / weights.sum() for weights in lowest])
    rotated = (apply_local(amplitudes[None], eigenbasis(s)[None])[0] for s in scheme.settings)
    return _from_outcomes(scheme, (np.abs(vector) ** 2 for vector in rotated))


def forecast_mixed(scheme: Scheme, pauli_vector: Array) -> Forecast:
    """Predict the scores for any state, given as the expectations of all 4ⁿ Paulis."""
    contractions = (pauli_expansion(setting).swapaxes(1, 2)[None] for setting in scheme.settings)
    parities = np.concatenate([apply_local(pauli_vector[None], c) for c in contractions])
    return _from_outcomes(scheme, np.maximum(walsh(parities), 0) / 2**scheme.num_qubits)


def _from_outcomes(scheme: Scheme, probabilities: Iterable[Array]) -> Forecast:
    outcomes, pairs = (
        all_outcomes(scheme.num_qubits),
        zip(scheme.scores, probabilities, strict=True),
    )
    return _collect(scheme, [np.bincount(s.index(outcomes), p, len(s.values)) for s, p in pairs])


def _collect(scheme: Scheme, ideal: list[Array]) -> Forecast:
    return Forecast(
        scheme,
        np.repeat(np.arange(len(ideal)), [len(chances) for chances in ideal]),
        np.concatenate([score.values for score in scheme.scores]),
        np.concatenate(ideal),
        np.concatenate([score.uniform() for score in scheme.scores]),
    )


def eigenbasis(directions: Array) -> Array:
    """Return, for each direction, the unitary whose rows are its +1 and −1 eigenvectors' bras."""
    theta, phi = polar_angles(directions)
    cos, sin, phase = np.cos(theta / 2), np.sin(theta / 2), np.exp(-1j * phi)
    return np.stack([np.stack([cos, sin * phase], -1), np.stack([sin, -cos * phase], -1)], -2)
