"""Cuts of the qubits in two, and what they do to matrices."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from qwitlab.model.order import Array, Part, qubit_axes


def all_cuts(num_qubits: int) -> list[Part]:
    """List the 2ⁿ⁻¹ − 1 cuts, each by its smaller side (on a tie, the side with qubit 0).

    >>> all_cuts(4)
    [(0,), (1,), (2,), (3,), (0, 1), (0, 2), (0, 3)]
    """
    return [
        part
        for size in range(1, num_qubits // 2 + 1)
        for part in combinations(range(num_qubits), size)
        if 2 * size < num_qubits or 0 in part
    ]


def complement(part: Sequence[int], num_qubits: int) -> Part:
    """Return the other side of a cut."""
    return tuple(qubit for qubit in range(num_qubits) if qubit not in part)


def count_qubits(matrix: Array) -> int:
    """Return n for a matrix or vector of size 2ⁿ."""
    return len(matrix).bit_length() - 1


def partial_transpose(matrix: Array, part: Part) -> Array:
    """Transpose the indices of these qubits."""
    n = count_qubits(matrix)
    axes = list(range(2 * n))
    for axis in qubit_axes(part, n):
        axes[axis], axes[n + axis] = n + axis, axis
    return matrix.reshape([2] * 2 * n).transpose(axes).reshape(matrix.shape)


def reorder(matrix: Array, qubits: Sequence[int]) -> Array:
    """Return the matrix with ``qubits[k]`` renamed to qubit k."""
    n = count_qubits(matrix)
    axes = qubit_axes(qubits, n)
    return matrix.reshape([2] * 2 * n).transpose(axes + [n + a for a in axes]).reshape(matrix.shape)


def real_if_possible(matrix: Array) -> Array:
    """Drop an imaginary part that is exactly zero; real eigenproblems are much quicker."""
    return matrix if np.any(matrix.imag) else np.ascontiguousarray(matrix.real)


def kron_rows(factors: Sequence[Array]) -> Array:
    """Take the tensor product row by row, with the first factor as the fastest index."""
    product = factors[0]
    for factor in factors[1:]:
        product = (factor[:, :, None] * product[:, None, :]).reshape(len(product), -1)
    return product
