"""Coordinates for M product states in an orthonormal basis of the space that they span.

They form a matrix R with at most M rows and a column for each state, such that R†R is the Gram
matrix of the states' overlaps.
"""

import numpy as np

from qwitlab.bounds.cuts import kron_rows
from qwitlab.model.order import Array

_GROUP = 5
"""Qubits that are expanded together, so that one matrix product gives their overlaps."""

_STRIP = 128
"""Rows of a Gram matrix that are finished at a time, to stay in the processor's cache."""

_SMALL = 256
"""A space of this dimension is cheap to write out in full."""


def expanded(units: Array) -> Array:
    """Return the state vector of each term, as a row."""
    return kron_rows(list(units.swapaxes(0, 1)))


def gram_matrix(units: Array) -> Array:
    """Return the overlaps ⟨uᵢ|uⱼ⟩ of product states. Those below 1e-308 become 0."""
    m, n = units.shape[:2]
    gram = np.ones((m, m), units.dtype)
    for first in range(0, n, 16 * _GROUP):
        starts = range(first, min(first + 16 * _GROUP, n), _GROUP)
        groups = [expanded(units[:, start : start + _GROUP]) for start in starts]
        for top in range(0, m, _STRIP):
            strip = gram[top : top + _STRIP, : top + _STRIP].copy()
            for group in groups:
                strip *= group[top : top + _STRIP].conj() @ group[: top + _STRIP].T
            gram[top : top + _STRIP, : top + _STRIP] = strip
    return np.tril(gram) + np.tril(gram, -1).conj().T


def gram_coordinates(units: Array) -> Array:
    """Return R as a square root of the Gram matrix, in O(M³ + M² qubits).

    A few qubits are written out instead, which is quicker and loses no digits to the root.
    """
    if 2 ** units.shape[1] <= max(len(units), _SMALL):
        return expanded(units).T
    # Repeats are the commonest linear dependence, and leaving them out removes it exactly.
    seen: dict[bytes, int] = {}
    firsts = [seen.setdefault(term.tobytes(), index) for index, term in enumerate(units)]
    distinct, columns = np.unique(firsts, return_inverse=True)
    gram = gram_matrix(units[distinct])
    try:
        root = np.linalg.cholesky(gram, upper=True)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(gram)
        kept = values > np.finfo(float).eps * values[-1]
        root = (vectors[:, kept] * np.sqrt(values[kept])).conj().T
    return root[:, columns]


def swept_coordinates(units: Array) -> Array:
    """Return R by one QR decomposition for each qubit, in O(M³ qubits).

    It never squares an amplitude, so it keeps twice the digits when terms nearly cancel.
    """
    rows = np.ones((len(units), 1))
    for qubit in units.swapaxes(0, 1):
        rows = kron_rows([rows, qubit])
        if rows.shape[1] > len(units):
            rows = np.transpose(np.linalg.qr(rows.T, mode="r"))
    return rows.T
