"""Draw shots from a density matrix, with a different measurement on each qubit of each row.

All settings share the one state. Qubits are measured in turn, and shots that agree so far share
their conditional state, so the cost follows the number of distinct outcomes, not of shots.
"""

import numpy as np

from qwitlab.model.order import Array, all_outcomes, apply_local
from qwitlab.model.shots import Counts

_MAX_ENTRIES = 2**22
_FINGERPRINT = np.array([1, np.e, np.pi, np.euler_gamma])
"""Unrelated irrationals: effects whose products with these agree to the last bit are the same."""
_Shots = tuple[Array, Array, Array]
"""Groups of shots that agree so far: their row, their outcome and their number."""
_TRACE_WITH_PAULIS = np.array([[1, 0, 0, 1], [0, 1, 1, 0], [0, 1j, -1j, 0], [1, 0, 0, -1]])


def pauli_vector(density_matrix: Array) -> Array:
    """Return ⟨P⟩ for all 4ⁿ Paulis, in the order I, X, Y, Z with qubit 0 the fastest index."""
    n = len(density_matrix).bit_length() - 1
    paired = density_matrix.reshape([2] * 2 * n).transpose(np.arange(2 * n).reshape(2, n).T.ravel())
    return apply_local(paired.reshape(1, -1), np.tile(_TRACE_WITH_PAULIS, (1, n, 1, 1)))[0].real


def sample(
    states: Array, state: Array, effects: Array, shots: Array, rng: np.random.Generator
) -> Counts:
    """Sample each row's outcomes.

    Args:
        states: Pauli vectors, shape (states, 4ⁿ).
        state: Which of them each row measures.
        effects: Shape (rows, qubits, 4). A qubit reads 1 with probability effect · (1, x, y, z).
        shots: Each row's shots.
        rng: The source of randomness.
    """
    num_rows, n, _ = effects.shape
    # Few effects are distinct, and equal ones must be recognised for rows to share their work.
    kinds = [np.unique(effects[:, q] @ _FINGERPRINT, True, True)[1:] for q in range(n)]

    def descend(states: Array, state: Array, shots: _Shots, qubit: int) -> list[_Shots]:
        if qubit == n:
            return [shots]
        (row, outcome, count), (examples, kind) = shots, kinds[qubit]
        if len(states) > 1 and len(states) * len(examples) * states.shape[1] > _MAX_ENTRIES:
            pieces = []
            for half in np.array_split(np.arange(len(states)), 2):
                if (own := (state >= half[0]) & (state <= half[-1])).any():
                    part = (row[own], outcome[own], count[own])
                    pieces += descend(states[half], state[own] - half[0], part, qubit)
            return pieces
        # Measure the qubit in every state that some shot has reached, in every way that occurs.
        wanted = np.zeros(len(states) * len(examples), dtype=bool)
        wanted[keys := state * len(examples) + kind[row]] = True
        source, way = np.divmod(np.flatnonzero(wanted), len(examples))
        pair = (np.cumsum(wanted) - 1)[keys]
        before = states[source].reshape(len(source), -1, 4)
        one = np.einsum("pra,pa->pr", before, effects[examples, qubit][way])
        ones = rng.binomial(count, np.clip(one[:, 0] / before[:, 0, 0], 0, 1)[pair])
        split = np.stack([count - ones, ones], axis=1).ravel()
        entry, bit = np.divmod(seen := np.flatnonzero(split), 2)
        after = np.stack([before[:, :, 0] - one, one], axis=1).reshape(2 * len(source), -1)
        reached = (row[entry], outcome[entry] | bit << qubit, split[seen])
        return descend(after, 2 * pair[entry] + bit, reached, qubit + 1)

    start = (np.arange(num_rows), np.zeros(num_rows, dtype=np.int64), shots)
    row, outcome, count = map(np.concatenate, zip(*descend(states, state, start, 0), strict=True))
    return Counts(row, all_outcomes(n).take(outcome, axis=0), count)
