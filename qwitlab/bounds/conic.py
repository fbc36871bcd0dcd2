"""Hermitian matrices as SCS takes them: lower triangles, packed into real vectors."""

from typing import Any

import numpy as np
import scs
from scipy import sparse

from qwitlab.model.order import Array


class Packing:
    """The isometry between packed vectors and flattened matrices of one size."""

    def __init__(self, size: int, is_complex: bool) -> None:
        self.size = size
        column, row = np.triu_indices(size)
        widths = np.where(is_complex & (row != column), 2, 1)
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

    def pack(self, flattened: Any) -> Any:
        """Pack a flattened matrix, or each column of a dense or sparse array of them."""
        return (self._unpack.conj().T @ flattened).real

    def unpack(self, packed: Array) -> Array:
        """Return the matrix."""
        return (self._unpack @ packed).reshape(self.size, self.size)

    def rearrangement(self, entries: Array) -> sparse.csr_array:
        """Return the map on packed vectors that puts entry ``entries[i, j]`` at (i, j)."""
        return self.pack(self._unpack[entries.ravel()])


def solve(solver: scs.SCS, **start: Array) -> dict[str, Any]:
    """Run SCS, which catches Ctrl-C itself, and pass that on."""
    solution = solver.solve(**start)
    if solution["info"]["status_val"] == scs.SIGINT:
        raise KeyboardInterrupt
    return solution
