"""Draw shots from a density matrix, with a different measurement on each qubit of each row.

All settings share the one state. Qubits are measured in turn, and shots that agree so far share
their conditional state, so the cost follows the number of distinct outcomes, not of shots.
"""

import numpy as np

from qwitlab.model.order import Array, apply_local
from qwitlab.model.shots import Counts

_MAX_ENTRIES = 2**22
_TRACE_WITH_PAULIS = np.array([[1, 0, 0, 1], [0, 1, 1, 0], [0, 1j, -1j, 0], [1, 0, 0, -1]])


def pauli_vector(density_matrix: Array) -> Array:
    """Return ⟨P⟩ for all 4ⁿ Paulis, in the order I, X, Y, Z with qubit 0 the fastest index.

    A stack of matrices gives a stack of vectors.
    """
    n = density_matrix.shape[-1].bit_length() - 1
    axes = 1 + np.arange(2 * n).reshape(2, n).T.ravel()
    paired = density_matrix.reshape(-1, *[2] * 2 * n).transpose(0, *axes).reshape(-1, 4**n)
    vectors = apply_local(paired, np.tile(_TRACE_WITH_PAULIS, (1, n, 1, 1))).real
    return vectors.reshape(*density_matrix.shape[:-2], -1)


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
    kinds = [
        np.unique(np.ascontiguousarray(effects[:, qubit]).view("V32").ravel(), return_inverse=True)
        for qubit in range(n)
    ]

    def descend(states: Array, state: Array, counts: Counts, qubit: int) -> list[Counts]:
        if qubit == n:
            return [counts]
        distinct, kind = kinds[qubit]
        pairs, pair = np.unique(state * len(distinct) + kind[counts.row], return_inverse=True)
        if len(pairs) > 1 and len(pairs) * states.shape[1] > _MAX_ENTRIES:
            halves = (pair < len(pairs) // 2, pair >= len(pairs) // 2)
            return [c for half in halves for c in descend(states, state[half], counts[half], qubit)]
        before = states[pairs // len(distinct)].reshape(len(pairs), -1, 4)
        effect = distinct[pairs % len(distinct)].view(float).reshape(-1, 4, 1)
        one = (before @ effect)[:, :, 0]
        after = np.stack([before[:, :, 0] - one, one], axis=1)
        chance = np.clip(one[:, 0] / before[:, 0, 0], 0, 1)
        ones = rng.binomial(counts.count, chance[pair])
        split = np.stack([counts.count - ones, ones], axis=1)
        entry, bit = np.nonzero(split)
        bits = counts.bits[entry]
        bits[:, qubit] = bit
        seen = Counts(counts.row[entry], bits, split[entry, bit])
        return descend(after.reshape(2 * len(pairs), -1), 2 * pair[entry] + bit, seen, qubit + 1)

    start = Counts(np.arange(num_rows), np.zeros((num_rows, n), dtype=bool), shots)
    return Counts.join(descend(states, state, start, 0))
