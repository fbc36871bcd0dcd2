"""Counts and probabilities as whole numbers of shots."""

from math import exp, lgamma, log
from typing import Any

import numpy as np

from qwitlab.formats.counts.batch import Batch, excerpt
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_SHOTS
from qwitlab.model.order import Array

_SUM_TOLERANCE = 0.005
_ROUNDED = (
    "Some probabilities times the shots are not whole numbers, and were rounded. The verdict "
    "holds only if they are raw frequencies of that many shots, not mitigated or fitted."
)


def parse_weights(batch: Batch, name: str) -> Array:
    """Return a batch's counts or probabilities, which must be finite and not negative."""
    if batch.weights is None:
        return np.ones(len(batch.outcomes))
    plain = set(map(type, batch.weights)) <= {int, float}
    weights = np.array(batch.weights if plain else [])
    # Integers too large for NumPy come out as objects.
    if not plain or weights.dtype == object:
        weights = np.array([_number(weight) for weight in batch.weights])
    if len(wrong := np.flatnonzero(~((weights >= 0) & (weights <= MAX_SHOTS)))):
        if weights[wrong[0]] < 0:
            rule = (
                "Negative quasi-probabilities come from error mitigation, which can fake "
                "entanglement, so no verdict rests on them. Use the raw counts."
            )
        else:
            rule = f"A count is a whole number from 0 to {MAX_SHOTS:,}."
        raise _error(batch, wrong[0], name, rule)
    return weights


def whole_counts(batch: Batch, name: str, shots_per_setting: int | None) -> tuple[Array, list[str]]:
    """Return each outcome's number of shots, and a note if any had to be rounded."""
    weights = parse_weights(batch, name)
    total, fractional = weights.sum(), np.flatnonzero(weights % 1)
    is_distribution = batch.weights is not None and abs(total - 1) <= _SUM_TOLERANCE
    if shots_per_setting and is_distribution:
        expected = weights / total * shots_per_setting
        counts = np.diff(np.rint(np.cumsum(expected)), prepend=0)
        if (nearest := np.rint(expected)).sum() == shots_per_setting:
            counts = nearest
        return counts.astype(np.int64), [_ROUNDED] * bool(np.abs(counts - expected).max() > 0.1)
    if len(fractional) and is_distribution:
        rule = (
            "These are probabilities, so say how many shots lie behind them: --shots-per-setting."
        )
        raise _error(batch, fractional[0], name, rule)
    if len(fractional):
        rule = (
            f"The setting's values add up to {total:.6g}, so they are neither raw counts, which "
            "are whole, nor probabilities for --shots-per-setting, which add up to 1."
        )
        raise _error(batch, fractional[0], name, rule)
    if shots_per_setting and total not in (0, shots_per_setting):
        raise InputError(
            f"{name}: the setting {excerpt(batch.setting)} has {total:,.0f} counts, and "
            f"--shots-per-setting is {shots_per_setting:,}. It is for probabilities; leave it out."
        )
    return weights.astype(np.int64), []


def coincidence(first: tuple[Array, Array], second: tuple[Array, Array]) -> float:
    """Return a bound on the chance that two separate runs give these bits and counts alike.

    It is 1 if they differ, since nothing is then suspect.
    """
    if not all(map(np.array_equal, first, second)):
        return 1.0
    # No state repeats these counts more often than the one with exactly their frequencies does.
    _, outcome = np.unique(np.packbits(first[0], axis=1), axis=0, return_inverse=True)
    counts = [count for count in np.bincount(outcome.ravel(), first[1]) if count]
    total = sum(counts)
    return exp(lgamma(total + 1) + sum(c * log(c / total) - lgamma(c + 1) for c in counts))


def overstated_shots(counts: Array, num_batches: int, shots_per_setting: int) -> list[str]:
    """Return a note if probabilities move in coarser steps than this many shots would give."""
    step = int(np.gcd.reduce(counts))
    if step < 2 or (np.count_nonzero(counts) - num_batches) * log(step) < log(1e6):
        return []
    return [
        f"Every probability is a multiple of 1/{shots_per_setting // step:,}, as if that were the "
        f"number of shots. The verdict holds only if each setting did have {shots_per_setting:,}."
    ]


def _number(written: Any) -> float:
    try:
        return np.nan if isinstance(written, bool | np.bool_) else float(written)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _error(batch: Batch, entry: int, name: str, rule: str) -> InputError:
    value = batch.weights[entry] if batch.weights is not None else 1
    return InputError(
        f"{name}: the outcome {excerpt(batch.outcomes[entry])} of the setting "
        f"{excerpt(batch.setting)} has the value {excerpt(value)}. {rule}"
    )
