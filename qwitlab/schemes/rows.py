"""Share the shots among settings, readout flips and white noise."""

import numpy as np

from qwitlab.model.errors import InputError
from qwitlab.model.order import Array
from qwitlab.model.plan import Rows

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


def draw_rows(
    shares: Array,
    shots: int,
    num_qubits: int,
    *,
    white_noise: float,
    max_rows: int,
    rng: np.random.Generator,
) -> Rows:
    """Choose the circuits to run.

    Within a setting, all 2ⁿ patterns of readout flips get equal shots, and chance places what is
    left over. Each shot then independently becomes a random basis state with probability
    ``white_noise``. If that could take more than ``max_rows`` circuits, the same choices are made
    for that many blocks of shots.
    """
    units = apportion(shots, shares)
    patterns = 2.0**num_qubits
    expected_rows = np.minimum(units, patterns) + np.minimum(white_noise * units, patterns**2)
    blocks = max(max_rows, MIN_SHOTS_PER_SETTING * len(shares))
    blocked = bool(min(expected_rows.sum(), shots) > blocks)
    if blocked:
        # Blocks choose independently, which is what makes their means independent observations.
        setting = np.repeat(np.arange(len(shares)), apportion(blocks, shares))
        flips, basis_state = rng.integers(2, size=(2, blocks, num_qubits), dtype=bool)
        white = rng.random(blocks) < white_noise
        sizes = shots // blocks + (rng.permutation(blocks) < shots % blocks)
        return Rows(setting, flips, white, basis_state & white[:, None], sizes, blocked)

    setting, flips, sizes = _halve(units, num_qubits, rng, balanced=True)
    noisy = rng.binomial(sizes, white_noise)
    kept = np.flatnonzero(sizes > noisy)
    parent, basis_state, noisy_sizes = _halve(noisy, num_qubits, rng, balanced=False)
    source = np.concatenate([kept, parent])
    return Rows(
        setting[source],
        flips[source],
        np.arange(len(source)) >= len(kept),
        np.concatenate([np.zeros((len(kept), num_qubits), dtype=bool), basis_state]),
        np.concatenate([(sizes - noisy)[kept], noisy_sizes]),
        blocked,
    )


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
