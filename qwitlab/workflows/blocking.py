"""Refit a procedure to hardware, where all rows of a job have the same number of shots."""

from dataclasses import replace
from math import sqrt

from qwitlab.model.plan import Procedure
from qwitlab.schemes.rows import apportion, equal_blocks
from qwitlab.stats.betting import gaussian_stake
from qwitlab.stats.estimate import unbiased


def in_equal_blocks(procedure: Procedure) -> Procedure:
    """Return a procedure of single shots as one of shuffled rows with equal shots."""
    scheme, strategy = procedure.scheme, procedure.strategy
    blocks, size = equal_blocks(procedure.shots, len(procedure.sizes))
    if size == 1:
        return replace(procedure, shuffled=True)
    # A block's mean varies less than one shot does, which calls for a larger bet.
    sizes, spread = apportion(blocks, procedure.sizes), strategy.spread / sqrt(size)
    high = float(unbiased(scheme, strategy.centres, sizes / blocks, scheme.highs).max())
    stake = gaussian_stake(high - procedure.witness.bounds.biseparable, spread, blocks)
    strategy = replace(strategy, stake=stake, spread=spread)
    return replace(procedure, sizes=sizes, shots=blocks * size, strategy=strategy, shuffled=True)
