"""Estimate ⟨W⟩ from scores, and judge it against the proven bounds."""

import numpy as np

from qwitlab.model.estimate import Estimate, NoiseTolerance, Tolerance, Verdict
from qwitlab.model.order import Array
from qwitlab.model.plan import Strategy
from qwitlab.model.scheme import Scheme
from qwitlab.model.shots import Scores
from qwitlab.model.witness import Bounds
from qwitlab.stats.betting import Observations, gaussian_stake, p_value, upper_limit


def unbiased(
    scheme: Scheme,
    centres: Array,
    shares: Array,
    score: Array,
    setting: Array | slice = slice(None),
) -> Array:
    """Rescale scores so that their plain average over all observations estimates ⟨W⟩."""
    return scheme.offset + centres.sum() + (score - centres[setting]) / shares[setting]


class Evidence:
    """What one state's scores say about ⟨W⟩.

    Its guarantees need independent shots of one state, measured along the stated directions.

    Attributes:
        value: The unbiased estimate.
        std_error: Its standard error.
    """

    def __init__(self, scheme: Scheme, strategy: Strategy, scores: Scores) -> None:
        self._scheme, self._strategy = scheme, strategy
        sizes = np.bincount(scores.setting, scores.count)
        means = np.bincount(scores.setting, scores.score * scores.count) / sizes
        # A shot's score holds all of its terms, so its variance includes their covariance.
        squares = (scores.score - means[scores.setting]) ** 2 * scores.count
        variances = np.bincount(scores.setting, squares) / (sizes - 1)
        self.value = scheme.offset + float(means.sum())
        self.std_error = float(np.sqrt(np.sum(variances / sizes)))

        shares, centres = sizes / sizes.sum(), strategy.centres
        low = float(unbiased(scheme, centres, shares, scheme.lows).min())
        high = float(unbiased(scheme, centres, shares, scheme.highs).max())
        rescaled = unbiased(scheme, centres, shares, scores.score, scores.setting)
        values, position = np.unique(np.clip(rescaled, low, high), return_inverse=True)
        self._data = Observations(values, np.bincount(position, scores.count), high)
        self._mirrored = Observations(-values, self._data.counts, -low)

    def p_value(self, bound: float) -> float:
        """Return the p-value of "⟨W⟩ is at least this bound"."""
        return p_value(self._data, bound, self._strategy.stake)

    def interval(self, alpha: float) -> tuple[float, float]:
        """Return an interval that misses the true ⟨W⟩ with probability at most alpha."""
        scheme, spread = self._scheme, self._strategy.spread
        expected = scheme.offset + float(self._strategy.centres.sum())
        total = int(self._data.counts.sum())
        down = gaussian_stake(expected + self._mirrored.high, spread, total)
        up = gaussian_stake(self._data.high - expected, spread, total)
        low, high = (
            -upper_limit(self._mirrored, alpha / 2, down),
            upper_limit(self._data, alpha / 2, up),
        )
        least, most = (scheme.offset + float(ends.sum()) for ends in (scheme.lows, scheme.highs))
        return max(low, least), min(high, most)

    def misalignment(self, bound: float, alpha: float) -> float:
        """Return the largest error in the axes, in degrees, under which ⟨W⟩ is still below a bound.

        Write a setting's operator as A + σ_u ⊗ B for one qubit. Turning u by δ changes it by at
        most 2 sin(δ/2) ‖B‖, and 2‖B‖ is the most that this qubit's bit moves the score. Summing
        over qubits and settings bounds the change in W, so in its bounds, whatever the errors are.
        """
        margin = max(bound - upper_limit(self._data, alpha, self._strategy.stake), 0)
        sensitivity = sum(score.sensitivity() for score in self._scheme.scores)
        return float(np.degrees(2 * np.arcsin(min(margin / sensitivity, 1))))

    def estimate(self, bounds: Bounds, alpha: float) -> Estimate:
        """Return ⟨W⟩, its uncertainty and the verdict."""
        interval, white_value = self.interval(alpha), self._scheme.white_value

        def tolerance(threshold: float) -> Tolerance:
            worst, best = (noise_tolerance(end, threshold, white_value) for end in interval[::-1])
            return Tolerance(noise_tolerance(self.value, threshold, white_value), (worst, best))

        p_biseparable, p_separable = (
            self.p_value(bounds.biseparable),
            self.p_value(bounds.separable),
        )
        found = verdict(p_biseparable, p_separable, alpha)
        beaten = {Verdict.GENUINE: bounds.biseparable, Verdict.ENTANGLED: bounds.separable}
        return Estimate(
            value=self.value,
            std_error=self.std_error,
            interval=interval,
            bound=bounds.biseparable,
            p_value=p_biseparable,
            separable_bound=bounds.separable,
            separable_p_value=p_separable,
            alpha=alpha,
            verdict=found,
            misalignment=self.misalignment(beaten[found], alpha) if found in beaten else None,
            noise_tolerance=NoiseTolerance(tolerance(0.0), tolerance(bounds.biseparable)),
        )


def verdict(p_biseparable: float, p_separable: float, alpha: float) -> Verdict:
    """Return the strongest claim that the p-values support.

    One test gives both. Rejecting the lower bound implies rejecting the higher, so the two
    claims need not share alpha.
    """
    if p_biseparable <= alpha:
        return Verdict.GENUINE
    return Verdict.ENTANGLED if p_separable <= alpha else Verdict.INCONCLUSIVE


def noise_tolerance(value: float, threshold: float, white_value: float) -> float:
    """Return the share of white noise that lifts ⟨W⟩ to the threshold, between 0 and 1.

    >>> noise_tolerance(-1.0, 0.0, 3.0)
    0.25
    """
    if value >= threshold:
        return 0.0
    return (threshold - value) / (max(white_value, threshold) - value)
