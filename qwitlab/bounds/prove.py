"""Find a certificate for any small witness."""

from collections.abc import Sequence

import numpy as np

from qwitlab.bounds.check import bound_across, cut_bound, transpose_bound
from qwitlab.bounds.conic import Packing
from qwitlab.bounds.cuts import all_cuts, count_qubits, partial_transpose, real_if_possible
from qwitlab.bounds.relaxation import best_factors, refine
from qwitlab.bounds.search import lowest_biseparable_states, lowest_separable_state
from qwitlab.bounds.sphere import triangulate
from qwitlab.model.order import Array, Part
from qwitlab.model.progress import track
from qwitlab.model.witness import Certificate, CutCertificate, TransposeCertificate

_STEP = 60


def prove(matrix: Array) -> Certificate:
    """Return a certificate whose bounds are as close as possible to the attained ones.

    Only the lowest cut sets the biseparable bound. Each other cut is solved just far enough to
    clear that level, which usually takes a few dozen iterations.
    """
    # The identity term moves every bound alike and would only spoil the solver's scaling.
    matrix = real_if_possible(matrix - np.trace(matrix).real / len(matrix) * np.eye(len(matrix)))
    scale = float(np.abs(np.linalg.eigvalsh(matrix)).max())
    rng = np.random.default_rng(0)

    worst = lowest_biseparable_states(matrix, rng)
    goal = worst[0].value - 1e-6 * scale
    cuts: dict[Part, CutCertificate] = {}
    for state in track(worst, "Proving the biseparable bound"):
        cut = state.parts[0]
        if bound_across(matrix, cut, cuts) >= goal - 1e-9 * scale and any(
            len(c) == len(cut) for c in cuts
        ):
            continue
        options: list[CutCertificate] = [_solve(matrix, [cut], goal, 1e-7 * scale)]
        if len(cut) == 1 and cut_bound(matrix, cut, options[0]) < goal - 1e-5 * scale:
            options.append(triangulate(matrix, cut[0], goal))
        bounds = [cut_bound(matrix, cut, option) for option in options]
        cuts[cut] = options[int(np.argmax(bounds))]
        goal = min(goal, max(bounds))

    lowest = lowest_separable_state(matrix, rng).value
    if lowest < goal + 5e-5 * scale:
        # The biseparable bound holds for separable states too, and is already tight for them.
        return Certificate(cuts, TransposeCertificate({}))
    every_cut = all_cuts(count_qubits(matrix))
    return Certificate(cuts, _solve(matrix, every_cut, lowest - 1e-5 * scale, 1e-5 * scale))


def _solve(
    matrix: Array, parts: Sequence[Part], goal: float, real_gain: float
) -> TransposeCertificate:
    packing = Packing(np.zeros(len(matrix)), np.iscomplexobj(matrix))
    entries = np.arange(matrix.size).reshape(matrix.shape)
    transposes = {
        part: (packing.rearrangement(partial_transpose(entries, part), packing), packing)
        for part in parts
    }
    factors = best_factors(
        refine(matrix, packing, transposes, step=_STEP),
        lambda factors: transpose_bound(matrix, TransposeCertificate(factors)),
        goal,
        real_gain,
        "Proving the separable bound" if len(parts) > 1 else None,
    )
    return TransposeCertificate(factors)
