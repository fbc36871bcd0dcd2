"""Plans, which fix everything before the first shot, and the counts that they yield."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qwitlab.model.order import Array
from qwitlab.model.scheme import Scheme


@dataclass(frozen=True, eq=False)
class Rows:
    """The circuits to run, one a row. They differ only in their measurement angles.

    Attributes:
        setting: Index into the scheme.
        flips: Shape (rows, qubits): which qubits are read along the opposite direction.
        white: Whether a basis state takes the place of the prepared state.
        basis_state: Shape (rows, qubits): that basis state, where ``white`` is set.
        shots: How often the row runs.
        blocked: If set, a row's shots share random choices, so the statistics treat the row's
            mean score as one observation. Otherwise each shot is one.
    """

    setting: Array
    flips: Array
    white: Array
    basis_state: Array
    shots: Array
    blocked: bool

    def __len__(self) -> int:
        return len(self.shots)

    def directions(self, settings: Array) -> Array:
        """Return the direction to measure on each qubit, shape (rows, qubits, 3).

        The X gates that prepare a basis state merge into the measurement rotation: they turn
        the direction half a turn about x.
        """
        directions = np.where(self.flips[..., None], -1, 1) * settings[self.setting]
        directions[self.basis_state, 1:] *= -1
        return directions


@dataclass(frozen=True, eq=False)
class Strategy:
    """The free choices of the statistical test. They affect its power, never its validity.

    Attributes:
        centres: Subtracted from each setting's scores, to cancel variance between settings.
        stake: The bet, between 0 and 1, on which the p-value's mixture is centred.
        spread: The predicted standard deviation of an observation, for the interval's mixture.
    """

    centres: Array
    stake: float
    spread: float


@dataclass(frozen=True, eq=False)
class Plan:
    """One state's experiment and its analysis, fixed before any shot is taken."""

    scheme: Scheme
    rows: Rows
    strategy: Strategy


@dataclass(frozen=True, eq=False)
class Counts:
    """Raw outcomes, as the device reported them: readout flips are not yet undone.

    Attributes:
        row: The plan's row that each entry belongs to.
        bits: Shape (entries, qubits).
        count: How often the entry was seen.
        job: The backend's name for the job, if it has one.
    """

    row: Array
    bits: Array
    count: Array
    job: str | None = None

    @classmethod
    def join(cls, batches: Sequence["Counts"]) -> "Counts":
        """Put several jobs' counts together."""
        return cls(
            np.concatenate([batch.row for batch in batches]),
            np.concatenate([batch.bits for batch in batches]),
            np.concatenate([batch.count for batch in batches]),
        )
