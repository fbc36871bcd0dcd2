"""Find a certificate for a scheme that treats all qubits alike; see :mod:`qwitlab.bounds.spin`."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from qwitlab.bounds.relaxation import Transpose, best_factors, refine
from qwitlab.bounds.sectors import Sectors
from qwitlab.bounds.spin import Collective, all_sides, cut_sides, multiplet_rows, multiplicities
from qwitlab.bounds.spin_check import block_bound, separable_bound
from qwitlab.bounds.spin_search import lowest_spin_product, lowest_spin_states
from qwitlab.model.order import Array
from qwitlab.model.progress import track
from qwitlab.model.witness import Sides, SpinCertificate

_STEP = 400
_SEPARABLE_ROWS = 42
"""Larger blocks are left out of the separable bound, which is then weaker but quick to find."""


def prove_spin(witness: Collective) -> SpinCertificate:
    """Return a certificate whose bounds are as close as possible to the attained ones."""
    n, rng = witness.num_qubits, np.random.default_rng(0)
    # The constant moves every bound alike and would only spoil the solver's scaling.
    witness = replace(
        witness, offset=witness.offset - np.trace(witness.multiplet(0)).real / (n + 1)
    )
    stacked = block_diag(*(witness.multiplet(singlets) for singlets in range(n // 2 + 1)))
    sectors, scale = _sectors(stacked, n), float(np.abs(np.linalg.eigvalsh(stacked)).max())

    goal = lowest_spin_states(witness, rng)[0].value - 1e-7 * scale
    cuts: dict[Sides, Array] = {}
    for sides in track(cut_sides(n), "Proving the biseparable bound"):
        block, bound_of = sectors.block(sides), partial(block_bound, witness, sides)
        transposes = {sides: (block.transposition, block.transposed)}
        rounds = refine(witness.block(sides), block.packing, transposes, step=_STEP)
        cuts |= best_factors(rounds, bound_of, goal, 1e-8 * scale)
        goal = min(goal, bound_of(cuts))

    lowest = lowest_spin_product(witness, rng).value
    if lowest < goal + 5e-5 * scale:
        # The biseparable bound holds for separable states too, and is already tight for them.
        return SpinCertificate(cuts, {})
    return SpinCertificate(cuts, _separable(witness, stacked, sectors, lowest, scale))


def _sectors(stacked: Array, num_qubits: int) -> Sectors:
    """Find the symmetry about z. Were it wrong, the certificate would only be weak."""
    ones, noise = multiplet_rows(num_qubits)[1], 1e-11 * np.abs(stacked).max()
    order = int(np.gcd.reduce(np.subtract.outer(ones, ones)[np.abs(stacked) > noise]))
    return Sectors(num_qubits, order or num_qubits + 1, bool(np.abs(stacked.imag).max() > noise))


def _separable(
    witness: Collective, stacked: Array, sectors: Sectors, lowest: float, scale: float
) -> dict[Sides, Array]:
    """Solve over states given by each multiplet's matrix times its multiplicity."""
    n = witness.num_qubits
    per_copy = sparse.diags_array(1 / multiplicities(n)[sectors.singlets[sectors.packing.rows]])
    transposes: dict[Sides, Transpose] = {}
    sizes: dict[Sides, float] = {}
    for a, b in all_sides(n):
        if (a + 1) * (b + 1) <= _SEPARABLE_ROWS:
            block = sectors.block((a, b))
            rows = block.transposition @ block.embedding @ per_copy
            sizes[a, b] = float(abs(rows).max())
            transposes[a, b] = rows / sizes[a, b], block.transposed
    rounds = (
        ({sides: factor / sizes[sides] ** 0.5 for sides, factor in factors.items()}, converged)
        for factors, converged in refine(stacked, sectors.packing, transposes, step=_STEP // 2)
    )
    goal, bound_of = lowest - 1e-5 * scale, partial(separable_bound, witness)
    return best_factors(rounds, bound_of, goal, 1e-5 * scale, "Proving the separable bound")
