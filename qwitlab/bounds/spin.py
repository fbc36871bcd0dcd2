"""An observable that treats all qubits alike, in blocks of total spin.

Such an observable W acts alike on every *multiplet* of one spin: p singlets, beside the symmetric
states of the other n − 2p qubits. Across a cut, each side splits in the same way, so W splits into
a block for each pair of *sides* (a, b), the numbers of qubits that are not in singlets.

Every multiplet with a singlet is biseparable, so its lowest eigenvalue is attained. And a block
with a + b < n holds only such multiplets. That leaves one block for each size of cut, with
a + b = n and (a + 1)(b + 1) rows. Nothing here is of size 2ⁿ.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from qwitlab.model.order import Array
from qwitlab.model.spin import dicke_states_along
from qwitlab.model.witness import Sides


@dataclass(frozen=True, eq=False)
class Collective:
    """W = offset + Σ_s scores[s, the number of ones along directions[s]].

    Attributes:
        directions: Shape (settings, 3).
        scores: Shape (settings, n + 1).
        offset: The constant part.
    """

    directions: Array
    scores: Array
    offset: float

    @property
    def num_qubits(self) -> int:
        """How many qubits are measured."""
        return self.scores.shape[1] - 1

    @property
    def magnitude(self) -> float:
        """At least the norm of W, and of every partial sum that goes into it."""
        return abs(self.offset) + float(np.abs(self.scores).max(axis=1).sum())

    def block(self, sides: Sides) -> Array:
        """Return W on the product of two sides' symmetric states, the second the faster index."""
        # A singlet reads one 0 and one 1 along every direction.
        ones = (self.num_qubits - sum(sides)) // 2 + ones_by_side(sides).sum(axis=0)
        total = self.offset * np.eye(len(ones), dtype=complex)
        for direction, scores in zip(self.directions, self.scores, strict=True):
            basis = np.kron(*(dicke_states_along(direction, side) for side in sides))
            total += basis * scores[ones] @ basis.conj().T
        return total

    def multiplet(self, singlets: int) -> Array:
        """Return W on the states with this many singlets."""
        return self.block((0, self.num_qubits - 2 * singlets))


def cut_sides(num_qubits: int) -> list[Sides]:
    """List the blocks without singlets, one for each size of cut.

    >>> cut_sides(5)
    [(1, 4), (2, 3)]
    """
    return [(size, num_qubits - size) for size in range(1, num_qubits // 2 + 1)]


def all_sides(num_qubits: int) -> list[Sides]:
    """List every block in which a partial transpose does something."""
    return [sides for paired in range(num_qubits, 1, -2) for sides in cut_sides(paired)]


def biseparable_singlets(num_qubits: int) -> range:
    """List the numbers of singlets whose multiplets are biseparable. A lone singlet is not."""
    return range(1, num_qubits // 2 + 1 if num_qubits > 2 else 1)


def ones_by_side(sides: Sides) -> Array:
    """Return the ones on each side for every row of a block, shape (2, rows)."""
    return np.indices([side + 1 for side in sides]).reshape(2, -1)


def multiplet_rows(num_qubits: int) -> tuple[Array, Array]:
    """Stack one multiplet of each spin, and return each row's singlets and its ones in all.

    >>> [row.tolist() for row in multiplet_rows(3)]
    [[0, 0, 0, 0, 1, 1], [0, 1, 2, 3, 1, 2]]
    """
    n = num_qubits
    singlets, ones = np.array([(p, x) for p in range(n // 2 + 1) for x in range(p, n - p + 1)]).T
    return singlets, ones


def multiplicities(num_qubits: int) -> Array:
    """Return how many multiplets there are with 0, 1, … singlets."""
    return np.diff([0.0, *(comb(num_qubits, p) for p in range(num_qubits // 2 + 1))])


def transpose_side(matrix: Array, sides: Sides) -> Array:
    """Transpose a block's first side."""
    return matrix.reshape([side + 1 for side in sides] * 2).swapaxes(0, 2).reshape(matrix.shape)


def coupling(sides: Sides, num_qubits: int) -> Array:
    """Return the Clebsch–Gordan coefficients: the stacked multiplets in a block's own basis.

    The multiplets that the block does not hold get columns of zeros. Let q singlets reach across
    the cut and t ones lie among the rest. The strings with i and j ones on the two sides then add
    up to the coefficient of xⁱyʲ in (x − y)^q times the part of (1 + x)^(a−q) (1 + y)^(b−q) that
    has degree t. These are whole numbers, so nothing is lost to cancellation.
    """
    (a, b), (first, second) = sides, ones_by_side(sides)
    singlets, ones = multiplet_rows(num_qubits)
    within = (num_qubits - a - b) // 2
    strings = np.array([comb(a, i) * comb(b, j) for i, j in zip(first, second, strict=True)])
    columns = np.zeros((len(first), len(ones)))
    for index in np.flatnonzero((singlets >= within) & (singlets <= within + min(sides))):
        q, t = singlets[index] - within, ones[index] - singlets[index]
        across = [(-1) ** i * comb(q, i) for i in range(q + 1)]
        sums = np.convolve(across, [comb(a - q, i) * comb(b - q, t - i) for i in range(t + 1)])
        rows = np.flatnonzero(first + second == q + t)
        column = sums[first[rows]] / np.sqrt(strings[rows])
        columns[rows, index] = column / np.linalg.norm(column)
    return columns
