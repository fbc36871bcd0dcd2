"""Spin blocks as a solver takes them, split further by a symmetry about z.

If W is unchanged by a turn of 2π/order about z, it joins only rows whose numbers of ones agree
modulo the order. After a partial transpose, the same holds for the difference between the sides.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from qwitlab.bounds.conic import Packing
from qwitlab.bounds.spin import coupling, multiplet_rows, ones_by_side, transpose_side
from qwitlab.model.witness import Sides


@dataclass(frozen=True, eq=False)
class Block:
    """One pair of sides.

    Attributes:
        packing: For W, or a state, on it.
        transposed: For their partial transposes.
        transposition: Maps the first packed form to the second. Its transpose maps back.
        embedding: Maps the packed multiplets to the first form.
    """

    packing: Packing
    transposed: Packing
    transposition: sparse.csr_array
    embedding: sparse.csr_array


class Sectors:
    """The packed form of the observables with one symmetry.

    Attributes:
        singlets: For each row of the stacked multiplets.
        packing: For the multiplets, stacked along the diagonal of one matrix.
    """

    def __init__(self, num_qubits: int, order: int, is_complex: bool) -> None:
        self.num_qubits, self._order = num_qubits, order
        self.singlets, ones = multiplet_rows(num_qubits)
        self.packing = Packing(self.singlets * order + ones % order, is_complex)

    def block(self, sides: Sides) -> Block:
        """Return the maps for one pair of sides."""
        first, second = ones_by_side(sides)
        packing, transposed = (
            Packing(charge % self._order, self.packing.is_complex)
            for charge in (first + second, first - second)
        )
        entries = transpose_side(np.arange(len(first) ** 2).reshape(len(first), -1), sides)
        embedding = packing.embedding(coupling(sides, self.num_qubits), self.packing)
        return Block(packing, transposed, transposed.rearrangement(entries, packing), embedding)
