"""The semidefinite program that finds certificates, solved by SCS.

Minimise Tr(Wρ) over states ρ whose partial transposes on the given parts are positive. The dual
variables of those constraints are the matrices Q_A of a certificate.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import scs
from scipy import sparse

from qwitlab.bounds.conic import Packing, solve
from qwitlab.bounds.cuts import partial_transpose
from qwitlab.model.order import Array, Part
from qwitlab.model.witness import TransposeCertificate


def refine(
    matrix: Array, parts: Sequence[Part], *, step: int
) -> Iterator[tuple[TransposeCertificate, bool]]:
    """Yield a certificate after every ``step`` iterations, and whether the solver has converged.

    The caller stops as soon as a certificate is good enough, which is often long before the end.
    """
    size, is_complex = len(matrix), np.iscomplexobj(matrix)
    packing = Packing(size, is_complex)
    scale = float(np.abs(np.linalg.eigvalsh(matrix)).max())
    entries = np.arange(size * size).reshape(size, size)
    cones = [packing.rearrangement(partial_transpose(entries, part)) for part in [(), *parts]]
    trace = packing.pack(np.eye(size).ravel())
    constraints = sparse.vstack([sparse.csr_array(trace[None]), *(-cone for cone in cones)]).tocsc()
    constraints.eliminate_zeros()
    solver = scs.SCS(
        {
            "A": constraints,
            "b": np.eye(1, constraints.shape[0]).ravel(),
            "c": packing.pack(matrix.ravel()) / scale,
        },
        {"z": 1, "cs" if is_complex else "s": [size] * len(cones)},
        max_iters=step,
        eps_abs=1e-8,
        eps_rel=1e-8,
        verbose=False,
    )
    while True:
        solution = solve(solver)
        duals = np.nan_to_num(solution["y"][1:]).reshape(len(cones), -1)[1:]
        factors = {
            part: factorise(scale * packing.unpack(dual))
            for part, dual in zip(parts, duals, strict=True)
        }
        yield TransposeCertificate(factors), solution["info"]["status_val"] == scs.SOLVED


def factorise(matrix: Array) -> Array:
    """Return L such that LL† is the matrix's positive part, in the precision that files store."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    kept = eigenvalues > 1e-9 * np.abs(eigenvalues).max()
    factor = eigenvectors[:, kept] * np.sqrt(eigenvalues[kept])
    return factor.astype(np.complex64 if np.iscomplexobj(factor) else np.float32)
