"""Schemes: what to measure, and what each outcome is worth."""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import TypeAlias

import numpy as np

from qwitlab.model.order import Array, all_outcomes, outcome_index


@dataclass(frozen=True, eq=False)
class OutcomeScore:
    """A score with one value for each of the 2ⁿ outcomes, in state-vector order."""

    values: Array

    def index(self, bits: Array) -> Array:
        """Return the entry of ``values`` that each row of bits earns."""
        return outcome_index(bits)

    def uniform(self) -> Array:
        """Return each entry's probability when the bits are uniformly random."""
        return np.full(len(self.values), 1 / len(self.values))

    def sensitivity(self) -> float:
        """Return the most that flipping one qubit changes the score, summed over the qubits."""
        cube = self.values.reshape([2] * (len(self.values).bit_length() - 1))
        return float(sum(np.abs(np.diff(cube, axis=axis)).max() for axis in range(cube.ndim)))


@dataclass(frozen=True, eq=False)
class OnesScore:
    """A score with one value for each number of ones, 0 to n. It works at any size."""

    values: Array

    def index(self, bits: Array) -> Array:
        """Return the entry of ``values`` that each row of bits earns."""
        return bits.sum(axis=-1)

    def uniform(self) -> Array:
        """Return each entry's probability when the bits are uniformly random."""
        n = len(self.values) - 1
        return np.array([comb(n, ones) / 2**n for ones in range(n + 1)])

    def sensitivity(self) -> float:
        """Return the most that flipping one qubit changes the score, summed over the qubits."""
        return (len(self.values) - 1) * float(np.abs(np.diff(self.values)).max())


Score: TypeAlias = OutcomeScore | OnesScore


@dataclass(frozen=True, eq=False)
class Scheme:
    """A way to measure an observable: ⟨W⟩ = offset + the sum of the settings' mean scores.

    Attributes:
        settings: Unit Bloch directions, shape (settings, qubits, 3).
        scores: One for each setting.
        offset: The part of ⟨W⟩ that needs no measuring.
        shares: The shares of the shots that the scores were designed for, if they were.
    """

    settings: Array
    scores: tuple[Score, ...]
    offset: float
    shares: Array | None = None

    @property
    def num_qubits(self) -> int:
        """How many qubits are measured."""
        return self.settings.shape[1]

    @cached_property
    def lows(self) -> Array:
        """Each setting's lowest score."""
        return np.array([score.values.min() for score in self.scores])

    @cached_property
    def highs(self) -> Array:
        """Each setting's highest score."""
        return np.array([score.values.max() for score in self.scores])

    @property
    def scale(self) -> float:
        """A typical size of ⟨W⟩, against which a small value counts as zero."""
        return float(np.sum(self.highs - self.lows)) / 8

    @property
    def white_value(self) -> float:
        """⟨W⟩ on the maximally mixed state."""
        return self.offset + float(sum(score.uniform() @ score.values for score in self.scores))

    def tables(self) -> Array:
        """Return the score of every outcome, shape (settings, 2ⁿ). For small sizes only."""
        outcomes = all_outcomes(self.num_qubits)
        return np.array([score.values[score.index(outcomes)] for score in self.scores])
