"""The symmetric states of m qubits, which form one spin of size m/2.

Their basis is the Dicke states, with 0 to m ones. Nothing here is larger than m + 1.
"""

import numpy as np

from qwitlab.model.order import Array


def pauli_sums(num_qubits: int) -> Array:
    """Return ΣX, ΣY and ΣZ on the symmetric states, shape (3, m + 1, m + 1).

    >>> pauli_sums(2)[2].real.diagonal().tolist()
    [2.0, 0.0, -2.0]
    """
    ones = np.arange(num_qubits + 1)
    flip = np.diag(np.sqrt(ones[1:] * ones[:0:-1]), -1)
    return np.array([flip + flip.T, 1j * (flip - flip.T), np.diag(num_qubits - 2 * ones)])


def dicke_states_along(directions: Array, num_qubits: int) -> Array:
    """Return, for directions of shape (..., 3), the unitary whose column x reads x ones.

    The eigenvalues of Σ u·σ lie 2 apart, so these columns are accurate at any size.
    """
    return np.linalg.eigh(-np.tensordot(directions, pauli_sums(num_qubits), 1))[1]
