"""What the statistics conclude."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self


class Verdict(StrEnum):
    """The strongest claim that the data support at the chosen significance."""

    GENUINE = "genuine"
    """No mixture of states that are each a product across some cut explains the data."""
    ENTANGLED = "entangled"
    """No fully separable state explains the data."""
    INCONCLUSIVE = "inconclusive"
    """Neither is shown. This never means "separable"."""


@dataclass(frozen=True)
class Tolerance:
    """The share of further white noise that the measured state would survive."""

    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class NoiseTolerance:
    """White-noise tolerance up to ⟨W⟩ = 0 (nominal) and up to the biseparable bound (proven)."""

    nominal: Tolerance
    proven: Tolerance


@dataclass(frozen=True)
class Fidelity:
    """The measured state's fidelity with a witness's own state, readout error included.

    Attributes:
        value: Its estimate, or that of a lower bound on it.
        interval: Holds the fidelity whenever the interval of ⟨W⟩ holds ⟨W⟩.
        is_lower_bound: Whether the witness only bounds the fidelity.
    """

    value: float
    interval: tuple[float, float]
    is_lower_bound: bool


@dataclass(frozen=True)
class Estimate:
    """⟨W⟩ from shots, and the verdict on it.

    Attributes:
        value: The unbiased estimate of ⟨W⟩, from raw counts.
        std_error: Its standard error, with the covariance between terms included.
        interval: Holds the true ⟨W⟩ with probability 1 − alpha or more, at any number of shots.
        bound: The proven biseparable bound.
        p_value: For the hypothesis that the state is biseparable.
        separable_bound: The proven bound for fully separable states.
        separable_p_value: For the hypothesis that the state is fully separable.
        alpha: The significance level.
        verdict: What the p-values show at that level.
        misalignment: In degrees, how far every axis could be off without changing the verdict.
            None if it is inconclusive.
        noise_tolerance: Further white noise that the state would survive.
        withheld: Why the verdict is inconclusive whatever the p-values, if the data contradict
            the test's assumptions.
        fidelity: What ⟨W⟩ implies about the fidelity, for a closed-form family.
    """

    value: float
    std_error: float
    interval: tuple[float, float]
    bound: float
    p_value: float
    separable_bound: float
    separable_p_value: float
    alpha: float
    verdict: Verdict
    misalignment: float | None
    noise_tolerance: NoiseTolerance
    withheld: str | None = field(default=None, kw_only=True)
    fidelity: Fidelity | None = field(default=None, kw_only=True)

    def withholding(self, reason: str | None) -> Self:
        """Return the estimate without its verdict, if there is a reason."""
        if reason is None:
            return self
        return replace(self, verdict=Verdict.INCONCLUSIVE, misalignment=None, withheld=reason)


@dataclass(frozen=True)
class Mitigated:
    """⟨W⟩ with readout error divided out. It proves nothing, and no verdict rests on it.

    Attributes:
        value: The estimate.
        std_error: Its standard error, the calibration's share included.
        calibration_error: That share alone.
        calibration_shots: The extra shots that measured the readout error.
    """

    value: float
    std_error: float
    calibration_error: float
    calibration_shots: int


@dataclass(frozen=True)
class Term:
    """The mean of one Pauli term, or of one setting's score, beside its ideal value if known."""

    label: str
    ideal: float | None
    value: float
    std_error: float
