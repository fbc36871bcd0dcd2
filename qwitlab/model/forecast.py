"""What a scheme's scores are predicted to look like."""

from dataclasses import dataclass

import numpy as np

from qwitlab.model.order import Array
from qwitlab.model.scheme import Scheme


@dataclass(frozen=True, eq=False)
class Forecast:
    """Every score that each setting can give, in flat arrays, with its probability.

    Attributes:
        scheme: Whose scores these are.
        setting: The setting that each entry belongs to.
        score: The entry's score.
        ideal: Its probability for the intended state.
        white: Its probability for white noise.
    """

    scheme: Scheme
    setting: Array
    score: Array
    ideal: Array
    white: Array

    def probabilities(self, noise: float) -> Array:
        """Return each entry's probability with this share of white noise."""
        return (1 - noise) * self.ideal + noise * self.white

    def means(self, noise: float) -> Array:
        """Return each setting's mean score."""
        return np.bincount(self.setting, self.probabilities(noise) * self.score)

    def deviations(self, noise: float) -> Array:
        """Return the standard deviation of each setting's score."""
        squares = (self.score - self.means(noise)[self.setting]) ** 2
        return np.sqrt(np.bincount(self.setting, self.probabilities(noise) * squares))

    def value(self, noise: float = 0.0) -> float:
        """Return ⟨W⟩."""
        return self.scheme.offset + float(self.means(noise).sum())
