"""Bounds from below: what a certificate proves, computed with eigenvalues alone.

Every bound that is not a closed form comes from this module, never from a solver's report.
"""

import numpy as np

from qwitlab.bounds.cuts import all_cuts, count_qubits, partial_transpose, real_if_possible
from qwitlab.bounds.sphere import sphere_bound
from qwitlab.model.order import Array, Part
from qwitlab.model.witness import (
    Bounds,
    Certificate,
    CutCertificate,
    SphereCertificate,
    TransposeCertificate,
)


def check(matrix: Array, certificate: Certificate) -> Bounds:
    """Return the bounds that the certificate proves for this matrix.

    The result is true for any certificate, even one made for another witness or with cuts
    missing. Such a certificate only proves less.
    """
    nothing = TransposeCertificate({})
    biseparable = min(
        cut_bound(matrix, cut, certificate.cuts.get(cut, nothing))
        for cut in all_cuts(count_qubits(matrix))
    )
    # Fully separable states are biseparable too.
    return Bounds(biseparable, max(biseparable, transpose_bound(matrix, certificate.separable)))


def cut_bound(matrix: Array, cut: Part, certificate: CutCertificate) -> float:
    """Return the bound proven for states that are a product across one cut."""
    if isinstance(certificate, SphereCertificate):
        if len(cut) > 1:
            return transpose_bound(matrix, TransposeCertificate({}))
        # The polytope's corners lie within radius √3, which enlarges the matrices involved.
        margin = _rounding_margin(len(matrix), 4 * float(np.linalg.norm(matrix)))
        return sphere_bound(matrix, cut[0], certificate) - margin
    own = {part: factor for part, factor in certificate.factors.items() if part == cut}
    return transpose_bound(matrix, TransposeCertificate(own))


def transpose_bound(matrix: Array, certificate: TransposeCertificate) -> float:
    """Return λ_min(W − Σ_A Q_A^{T_A}), less a margin for rounding.

    A state that is a product across A has a positive partial transpose, so Q_A^{T_A} cannot be
    negative on it. Q = LL† is positive by construction, and a solver's shortfall shows up in the
    eigenvalue.
    """
    remainder, magnitude = matrix.astype(complex), float(np.linalg.norm(matrix))
    qubits = set(range(count_qubits(matrix)))
    for part, stored in certificate.factors.items():
        fits = len(stored) == len(matrix) and len(qubits.intersection(part)) == len(part)
        if not (fits and np.isfinite(stored).all()):
            continue
        factor = stored.astype(np.result_type(stored, float))
        remainder -= partial_transpose(factor @ factor.conj().T, part)
        magnitude += float(np.linalg.norm(factor)) ** 2
    lowest = float(np.linalg.eigvalsh(real_if_possible(remainder))[0])
    return lowest - _rounding_margin(len(matrix), magnitude)


def _rounding_margin(size: int, magnitude: float) -> float:
    """Cover the rounding in the sums and in LAPACK, each a small multiple of size · ε · norm."""
    return 16 * size * float(np.finfo(float).eps) * magnitude
