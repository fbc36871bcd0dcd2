"""Classes of Pauli terms: all those with the same numbers of X's, Y's and Z's.

A state matters to a symmetric witness only through its mean expectation in each class.
"""

from itertools import product
from math import comb

import numpy as np

from qwitlab.model.order import Array
from qwitlab.model.spin import pauli_sums


def class_powers(num_qubits: int) -> Array:
    """Return each class's numbers of X's, Y's and Z's, in lexical order; shape (classes, 3)."""
    every = product(range(num_qubits + 1), repeat=3)
    return np.array([powers for powers in every if sum(powers) <= num_qubits])


def class_sizes(num_qubits: int) -> Array:
    """Return how many terms each class has.

    >>> int(class_sizes(3).sum())
    64
    """
    n, powers = num_qubits, class_powers(num_qubits).tolist()
    return np.array([comb(n, x) * comb(n - x, y) * comb(n - x - y, z) for x, y, z in powers], float)


def class_members(num_qubits: int) -> Array:
    """Return the class of each of the 4ⁿ terms. For small sizes only."""
    base, keys = num_qubits + 1, np.zeros(1, dtype=int)
    for _ in range(num_qubits):
        keys = np.add.outer([0, base**2, base, 1], keys).ravel()
    return np.unique(keys, return_inverse=True)[1]


def class_matrices(num_qubits: int, singlets: int) -> Array:
    """Return the sum of each class's terms, on the multiplet with this many singlets.

    The anticommutator with ΣX adds an X to a term, or takes one away: for terms of weight k,
    {ΣX, P_xyz}/2 = (x + 1) P_(x+1)yz + (n − k + 1) P_(x−1)yz. The same holds for Y and Z.
    """
    sums = pauli_sums(num_qubits - 2 * singlets)
    matrices = {(0, 0, 0): np.eye(len(sums[0]), dtype=complex)}
    for powers in class_powers(num_qubits)[1:]:
        axis = int(np.argmax(powers))
        last, before = (
            matrices.get(tuple(powers - back * (np.arange(3) == axis)), 0) for back in (1, 2)
        )
        grown = (sums[axis] @ last + last @ sums[axis]) / 2
        matrices[tuple(powers)] = (grown - (num_qubits - sum(powers) + 2) * before) / powers[axis]
    return np.array(list(matrices.values()))


def class_means(pauli_vector: Array, num_qubits: int) -> Array:
    """Average a state's 4ⁿ Pauli expectations over each class."""
    return np.bincount(class_members(num_qubits), pauli_vector) / class_sizes(num_qubits)


def dicke_means(num_qubits: int, ones: int) -> Array:
    """Return a Dicke state's Pauli expectation in each class."""
    return class_matrices(num_qubits, 0)[:, ones, ones].real / class_sizes(num_qubits)
