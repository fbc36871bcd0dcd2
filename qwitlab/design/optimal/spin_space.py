"""The witnesses that treat all qubits alike, with the entries of their multiplets as coordinates.

For a permutation-symmetric target nothing is lost by such a W. It is valid if it is positive on
every multiplet with a singlet, and is P + Q^T on one small block for each size of cut; see
:mod:`qwitlab.bounds.spin`. Nothing here is of size 2ⁿ.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from qwitlab.bounds.conic import cones
from qwitlab.bounds.sectors import Sectors
from qwitlab.bounds.spin import biseparable_singlets, cut_sides, multiplet_rows, multiplicities
from qwitlab.design.optimal.classes import class_matrices
from qwitlab.model.order import Array
from qwitlab.model.scheme import OnesScore
from qwitlab.model.spin import dicke_states_along


class SpinSpace:
    """Coordinates for a symmetric W; it serves wherever a :class:`~.space.Space` does.

    With an ``order``, W is also unchanged by a turn of 2π/order about z. A setting then stands for
    the ring of its turned copies. A ``real`` W is unchanged by the mirror y → −y.

    Attributes:
        identity: The coordinates of the observable 1.
        white: Those of white noise, as a state.
        constraints: Maps the coordinates, then the entries of each Q, to packed matrices that
            must all be positive.
        cones: Those matrices' sizes, as SCS takes them.
    """

    symmetric = True

    def __init__(self, num_qubits: int, *, order: int = 1, real: bool = False) -> None:
        self.num_qubits = num_qubits
        sectors = Sectors(num_qubits, order, not real)
        self._packing, self._singlets = sectors.packing, sectors.singlets
        singlets = sectors.singlets[self._packing.rows]
        self._weights = multiplicities(num_qubits)[singlets] / 2**num_qubits
        self.identity = self._packing.pack(np.eye(self._packing.size).ravel())
        self.white = self._weights * self.identity

        positive = biseparable_singlets(num_qubits)
        own = sparse.eye_array(self.dimension, format="csr")[np.isin(singlets, positive)]
        sizes = [len(s) for s in self._packing.sectors if sectors.singlets[s[0]] in positive]
        of_w, of_q = [own], [sparse.csr_array((own.shape[0], 0))]
        for block in map(sectors.block, cut_sides(num_qubits)):
            of_w += [block.embedding, sparse.csr_array(block.embedding.shape)]
            itself = sparse.eye_array(block.transposition.shape[0])
            of_q.append(sparse.vstack([-block.transposition.T, itself]))
            sizes += block.packing.sizes + block.transposed.sizes
        self.constraints = sparse.hstack([sparse.vstack(of_w), sparse.block_diag(of_q)]).tocsr()
        self.constraints.eliminate_zeros()
        self.cones = cones(sizes, not real)

    @property
    def dimension(self) -> int:
        """The number of coordinates."""
        return len(self.identity)

    @cached_property
    def classes(self) -> Array:
        """The coordinates of the sum of each class of Pauli terms, as columns."""
        n, columns = self.num_qubits, []
        for singlets in range(n // 2 + 1):
            matrices, rows = class_matrices(n, singlets), np.flatnonzero(self._singlets == singlets)
            columns.append(self._packing.pack_within(matrices, rows))
        return np.sum(columns, axis=0)

    def state(self, means: Array) -> Array:
        """Return the coordinates of a state, from its mean Pauli expectation in each class."""
        return self._weights * (self.classes @ means)

    def projectors(self, setting: Array, weights: Array | None = None) -> Array:
        """Return the coordinates of the projector on each number of ones, a row for each.

        With ``weights``, return those of the projectors' combinations instead.
        """
        n = self.num_qubits
        basis = block_diag(*(dicke_states_along(setting[0], size) for size in range(n, -1, -2)))
        scores = (np.eye(n + 1) if weights is None else weights)[:, multiplet_rows(n)[1]]
        matrices = basis * scores[:, None] @ basis.conj().T
        return self._packing.pack(matrices.reshape(len(scores), -1).T).T

    def score(self, values: Array) -> OnesScore:
        """Wrap one setting's scores, given in the order of :meth:`projectors`."""
        return OnesScore(values)
