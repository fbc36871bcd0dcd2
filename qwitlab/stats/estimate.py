"""Score the shots, estimate ⟨W⟩, and judge it against the proven bounds."""

from dataclasses import dataclass

import numpy as np

from qwitlab.model.estimate import Estimate, NoiseTolerance, Tolerance, Verdict
from qwitlab.model.order import Array
from qwitlab.model.plan import Counts, Plan, Rows, Strategy
from qwitlab.model.scheme import Scheme
from qwitlab.model.witness import Bounds
from qwitlab.stats.betting import Observations, gaussian_stake, p_value, upper_limit


@dataclass(frozen=True, eq=False)
class Scores:
    """Independent observations: each one's setting, its score, and how often it was seen."""

    setting: Array
    score: Array
    count: Array


def observations_per_setting(rows: Rows) -> Array:
    """Return how many independent observations each setting will have."""
    return np.bincount(rows.setting, None if rows.blocked else rows.shots)


def score_counts(plan: Plan, counts: Counts) -> Scores:
    """Undo the readout flips and score every shot, or every block of shots."""
    rows = plan.rows
    setting, bits = rows.setting[counts.row], counts.bits ^ rows.flips[counts.row]
    values = np.empty(len(setting))
    order = np.argsort(setting, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(setting))[:-1])
    for score, group in zip(plan.scheme.scores, groups, strict=True):
        values[group] = score.values[score.index(bits[group])]
    if rows.blocked:
        means = np.bincount(counts.row, values * counts.count) / rows.shots
        return Scores(rows.setting, means, np.ones(len(rows)))
    return Scores(setting, values, counts.count)


def unbiased(
    scheme: Scheme,
    centres: Array,
    shares: Array,
    score: Array,
    setting: Array | slice = slice(None),
) -> Array:
    """Rescale scores so that their plain average over all observations estimates ⟨W⟩."""
    return scheme.offset + centres.sum() + (score - centres[setting]) / shares[setting]


def estimate(
    scheme: Scheme, strategy: Strategy, scores: Scores, bounds: Bounds, alpha: float
) -> Estimate:
    """Return ⟨W⟩, its uncertainty and the verdict.

    The guarantees need independent shots of one state, measured along the stated directions.
    """
    sizes = np.bincount(scores.setting, scores.count)
    means = np.bincount(scores.setting, scores.score * scores.count) / sizes
    # A shot's score holds all of its terms, so its variance includes their covariance.
    squares = (scores.score - means[scores.setting]) ** 2 * scores.count
    variances = np.bincount(scores.setting, squares) / (sizes - 1)
    value = scheme.offset + float(means.sum())

    shares, centres, total = sizes / sizes.sum(), strategy.centres, int(sizes.sum())
    low = float(unbiased(scheme, centres, shares, scheme.lows).min())
    high = float(unbiased(scheme, centres, shares, scheme.highs).max())
    rescaled = unbiased(scheme, centres, shares, scores.score, scores.setting)
    values, position = np.unique(np.clip(rescaled, low, high), return_inverse=True)
    data = Observations(values, np.bincount(position, scores.count), high)
    mirrored = Observations(-data.values, data.counts, -low)

    expected = scheme.offset + float(centres.sum())
    down = gaussian_stake(expected - low, strategy.spread, total)
    up = gaussian_stake(high - expected, strategy.spread, total)
    interval = (
        max(-upper_limit(mirrored, alpha / 2, down), scheme.offset + float(scheme.lows.sum())),
        min(upper_limit(data, alpha / 2, up), scheme.offset + float(scheme.highs.sum())),
    )

    # One test serves both bounds. Rejecting the lower implies rejecting the higher, so the two
    # claims need not share alpha.
    p_biseparable = p_value(data, bounds.biseparable, strategy.stake)
    p_separable = p_value(data, bounds.separable, strategy.stake)
    verdict = Verdict.INCONCLUSIVE
    if p_biseparable <= alpha:
        verdict = Verdict.GENUINE
    elif p_separable <= alpha:
        verdict = Verdict.ENTANGLED

    white_value = scheme.white_value

    def tolerance(threshold: float) -> Tolerance:
        worst, best = (noise_tolerance(end, threshold, white_value) for end in interval[::-1])
        return Tolerance(noise_tolerance(value, threshold, white_value), (worst, best))

    return Estimate(
        value=value,
        std_error=float(np.sqrt(np.sum(variances / sizes))),
        interval=interval,
        bound=bounds.biseparable,
        p_value=p_biseparable,
        separable_bound=bounds.separable,
        separable_p_value=p_separable,
        alpha=alpha,
        verdict=verdict,
        noise_tolerance=NoiseTolerance(tolerance(0.0), tolerance(bounds.biseparable)),
    )


def noise_tolerance(value: float, threshold: float, white_value: float) -> float:
    """Return the share of white noise that lifts ⟨W⟩ to the threshold, between 0 and 1.

    >>> noise_tolerance(-1.0, 0.0, 3.0)
    0.25
    """
    if value >= threshold:
        return 0.0
    return (threshold - value) / (max(white_value, threshold) - value)
