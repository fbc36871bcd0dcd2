"""What a witness does on its ideal target."""

from dataclasses import dataclass

from qwitlab.model.witness import Witness
from qwitlab.schemes.forecast import forecast, state_vector
from qwitlab.schemes.pauli import scheme_of
from qwitlab.stats.estimate import noise_tolerance


@dataclass(frozen=True)
class IdealTolerance:
    """The white noise that the ideal target survives, or None where it is not detected.

    Attributes:
        nominal: Until ⟨W⟩ reaches 0.
        proven: Until ⟨W⟩ reaches the biseparable bound.
    """

    nominal: float | None
    proven: float | None


def ideal_performance(witness: Witness) -> tuple[float | None, IdealTolerance]:
    """Return ⟨W⟩ on the target, and its tolerances. All are None without a target."""
    if witness.target is None:
        return None, IdealTolerance(None, None)
    scheme = scheme_of(witness)
    value = forecast(scheme, state_vector(witness.target)).value()

    def tolerance(threshold: float) -> float | None:
        detected = value < threshold - 1e-9 * scheme.scale
        return noise_tolerance(value, threshold, scheme.white_value) if detected else None

    return value, IdealTolerance(tolerance(0.0), tolerance(witness.bounds.biseparable))
