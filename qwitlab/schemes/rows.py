"""Share the shots among settings, readout flips and the parts of a mixture."""

from dataclasses import replace

import numpy as np

from qwitlab.model.errors import InputError
from qwitlab.model.order import Array
from qwitlab.model.plan import Procedure, Trial
from qwitlab.model.shots import Rows

MIN_SHOTS_PER_SETTING = 2
"""A variance needs two observations."""


def require_enough(shots: int, num_settings: int) -> None:
    """Refuse a total that cannot give every setting its minimum."""
    needed = MIN_SHOTS_PER_SETTING * num_settings
    if shots < needed:
        raise InputError(
            f"{shots} shots are too few: each of the {num_settings} settings needs at least "
            f"{MIN_SHOTS_PER_SETTING}. Use --shots {needed} or more."
        )


def apportion(total: int, shares: Array) -> Array:
    """Round shares of a total to whole numbers, none below the minimum.

    >>> apportion(20, np.array([0.01, 0.33, 0.66]))
    array([ 2,  6, 12])
    """
    surplus = np.maximum(total * shares / shares.sum() - MIN_SHOTS_PER_SETTING, 0) + 1e-12
    spare = total - MIN_SHOTS_PER_SETTING * len(shares)
    edges = np.rint(np.cumsum(surplus) / surplus.sum() * spare).astype(np.int64)
    return MIN_SHOTS_PER_SETTING + np.diff(edges, prepend=0)


def allocate(
    shares: Array, shots: int, num_qubits: int, *, white_noise: float, max_rows: int
) -> Array:
    """Return each setting's number of observations.

    An observation is one shot, unless giving each shot its own random choices could take more
    than ``max_rows`` circuits. Then the shots are gathered into that many blocks.
    """
    sizes, patterns = apportion(shots, shares), 2.0**num_qubits
    noisy = white_noise * sizes + 5 * np.sqrt(white_noise * sizes)
    rows = np.sum(np.minimum(sizes, patterns) + np.minimum(noisy, patterns**2))
    blocks = max(max_rows, MIN_SHOTS_PER_SETTING * len(shares))
    return apportion(blocks, shares) if min(rows, shots) > blocks else sizes


def draw_rows(procedure: Procedure, trial: Trial, index: int, rng: np.random.Generator) -> Rows:
    """Choose the circuits for the plan's trial of this index.

    Within a setting, all 2ⁿ patterns of readout flips get equal shots, and chance places what is
    left over. Each shot then independently picks a part of the mixture. Blocks make all their
    choices independently instead, which is what makes their means independent observations.
    """
    n, sizes = procedure.scheme.num_qubits, procedure.sizes
    weights = np.array([component.weight for component in trial.components])
    is_white = np.array([component.white for component in trial.components])
    if procedure.blocked:
        setting = np.repeat(np.arange(len(sizes)), sizes)
        flips, basis_state = rng.integers(2, size=(2, len(setting), n), dtype=bool)
        component = rng.choice(len(weights), len(setting), p=weights)
        each, extra = divmod(procedure.shots, len(setting))
        shots = each + (rng.permutation(len(setting)) < extra)
        basis_state &= is_white[component, None]
        return Rows(np.full(len(shots), index), component, setting, flips, basis_state, shots)

    setting, flips, shots = _halve(sizes, n, rng, balanced=True)
    mixed = rng.multinomial(shots, weights) if len(weights) > 1 else shots[:, None]
    source, component = np.nonzero(mixed)
    rows = Rows(
        np.full(len(source), index),
        component,
        setting[source],
        flips[source],
        np.zeros((len(source), n), dtype=bool),
        mixed[source, component],
    )
    white = is_white[component]
    if not white.any():
        return rows
    source, basis_state, shots = _halve(rows.shots * white, n, rng, balanced=False)
    return Rows.join([rows[~white], replace(rows[source], basis_state=basis_state, shots=shots)])


def _halve(
    sizes: Array, num_qubits: int, rng: np.random.Generator, *, balanced: bool
) -> tuple[Array, Array, Array]:
    """Spread each group of shots over the bit patterns, by splitting it once for each qubit.

    Returns:
        For each non-empty piece: its group, its pattern and its size.
    """
    group = np.flatnonzero(sizes)
    sizes, bits = sizes[group], np.zeros((len(group), num_qubits), dtype=bool)
    for qubit in range(num_qubits):
        if balanced:
            ones = (sizes + rng.integers(2, size=len(sizes))) // 2
        else:
            ones = rng.binomial(sizes, 0.5)
        halves = np.stack([sizes - ones, ones], axis=1)
        piece, bit = np.nonzero(halves)
        if len(piece) > len(sizes):
            group, bits = group[piece], bits[piece]
        sizes, bits[:, qubit] = halves[piece, bit], bit
    return group, bits, sizes
