"""Hermitian matrices as SCS takes them: lower triangles, packed into real vectors."""

from typing import Any

import numpy as np
import scs
from scipy import sparse

from qwitlab.model.order import Array


class Packing:
    """The isometry between packed vectors and flattened block-diagonal matrices.

    Attributes:
        size: The matrices' size.
        is_complex: Whether their entries may be complex.
        sectors: The rows of each block.
        rows: The row that each packed entry comes from.
    """

    def __init__(self, labels: Array, is_complex: bool) -> None:
        """Make a block of each set of rows with equal labels."""
        self.size = size = len(labels)
        self.is_complex = is_complex
        self.sectors = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        column, row = np.hstack([s[np.array(np.triu_indices(len(s)))] for s in self.sectors])
        widths = np.where(is_complex & (row != column), 2, 1)
        self.rows = np.repeat(row, widths)
        first = np.cumsum(widths) - widths
        weight = np.where(row == column, 0.5, 0.5**0.5)

        def part(position: Array, value: Array, chosen: Array) -> sparse.csr_array:
            shape = (size * size, widths.sum())
            lower = sparse.csr_array((value, ((row * size + column)[chosen], position)), shape)
            upper = sparse.csr_array(
                (value.conj(), ((column * size + row)[chosen], position)), shape
            )
            return lower + upper

        self._unpack = part(first, weight, widths > 0)
        if is_complex:
            self._unpack += part(first[widths == 2] + 1, 1j * weight[widths == 2], widths == 2)

    @property
    def sizes(self) -> list[int]:
        """Each block's size."""
        return [len(sector) for sector in self.sectors]

    def pack(self, flattened: Any) -> Any:
        """Pack a flattened matrix, or each column of a dense or sparse array of them."""
        return (self._unpack.conj().T @ flattened).real

    def pack_within(self, matrices: Array, rows: Array) -> Array:
        """Pack a stack of matrices that fill only these rows and columns, into columns."""
        cells = np.add.outer(rows * self.size, rows).ravel()
        return (self._unpack[cells].conj().T @ matrices.reshape(len(matrices), -1).T).real

    def unpack(self, packed: Array) -> Array:
        """Return the matrix."""
        return (self._unpack @ packed).reshape(self.size, self.size)

    def rearrangement(self, entries: Array, source: "Packing") -> sparse.csr_array:
        """Return the map from the source's vectors that puts entry ``entries[i, j]`` at (i, j)."""
        return self.pack(source._unpack[entries.ravel()])

    def averaging(self, classes: Array) -> sparse.csr_array:
        """Return the map that gives each flattened entry the mean of its class."""
        weights = np.bincount(classes)[classes] ** -0.5
        members = sparse.csr_array((weights, (np.arange(len(classes)), classes)))
        return self.pack(members @ (members.T @ self._unpack))

    def embedding(self, isometry: Array, source: "Packing") -> sparse.csr_array:
        """Return the map from the source's vectors that turns M into V M Vᵀ, for a real V."""
        single = sparse.csr_array(isometry)
        return self.pack(sparse.kron(single, single, format="csr") @ source._unpack)


def cones(sizes: list[int], is_complex: bool) -> dict[str, list[int]]:
    """Name the cones of positive matrices of these sizes, as SCS does."""
    return {"cs" if is_complex else "s": sizes}


def solve(solver: scs.SCS, **start: Array) -> dict[str, Any]:
    """Run SCS, which catches Ctrl-C itself, and pass that on."""
    solution = solver.solve(**start)
    if solution["info"]["status_val"] == scs.SIGINT:
        raise KeyboardInterrupt
    return solution
