"""The result of measuring a witness."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from qwitlab.model.estimate import Estimate, Tolerance, Verdict
from qwitlab.model.plan import CircuitRecord, Provenance
from qwitlab.results.text import number, section

ASSUMPTIONS = "independent shots of one unchanging state, measured along the intended axes"


@dataclass(frozen=True)
class Measurement(Estimate):
    """An :class:`~qwitlab.model.estimate.Estimate`, with how it was obtained.

    Attributes:
        witness: The witness's name.
        state: The prepared state's name.
        white_noise: The share of white noise mixed in.
        shots: In total, over all settings.
        num_settings: How many settings were measured.
        circuit: The qubits used, and the transpiled preparation's size.
        provenance: The backend, seed and versions.
        run: The run folder, unless saving was turned off.
    """

    witness: str
    state: str
    white_noise: float
    shots: int
    num_settings: int
    circuit: CircuitRecord
    provenance: Provenance
    run: Path | None

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--json`` prints."""
        made = self.provenance
        content = {field.name: getattr(self, field.name) for field in fields(Estimate)}
        return content | {
            "verdict": str(self.verdict),
            "noise_tolerance": asdict(self.noise_tolerance),
            "confidence": 1 - self.alpha,
            "witness": self.witness,
            "state": self.state,
            "white_noise": self.white_noise,
            "backend": made.backend.name,
            "simulated": made.backend.simulated,
            "method": self.circuit.method,
            "qubits": self.circuit.qubits,
            "two_qubit_gates": self.circuit.two_qubit_gates,
            "shots": self.shots,
            "num_settings": self.num_settings,
            "seed": made.seed,
            "run": self.run and str(self.run),
        }

    def __str__(self) -> str:
        made, (low, high) = self.provenance, self.interval
        noise = f" with {self.white_noise * 100:g}% white noise" if self.white_noise else ""
        level = f"{100 * (1 - self.alpha):.10g}%"
        tolerance = self.noise_tolerance
        lines = [
            f"Witness {self.witness}, state {self.state}{noise}, backend {made.backend.name}"
            + " (simulated)" * made.backend.simulated,
            f"{self.shots:,} shots in {self.num_settings} settings on qubits "
            f"{_some(self.circuit.qubits)}; seed {made.seed}",
            "",
            section(
                "⟨W⟩",
                f"{self._show(self.value)} ± {self._show(self.std_error)} (standard error); "
                f"{level} interval {self._show(low)} to {self._show(high)}",
            ),
            section("Threshold", *self._threshold()),
            section("Verdict", *self._verdict(), f"Assumes {ASSUMPTIONS}."),
            section(
                "Tolerance",
                "The further white noise that the measured state would survive:",
                f"proven  {_share(tolerance.proven)}, until ⟨W⟩ reaches the threshold",
                f"nominal {_share(tolerance.nominal)}, until ⟨W⟩ reaches 0",
            ),
        ]
        return "\n".join([*lines, "", f"Saved in {self.run}"] if self.run else lines)

    def _show(self, value: float) -> str:
        width = self.interval[1] - self.interval[0]
        return number(value, min(self.std_error or width, width / 4) / 10 or 1)

    def _threshold(self) -> list[str]:
        shown = self._show(self.bound)
        lines = [f"{shown}: no biseparable state gives less (proven)."]
        if self.bound < 0 and float(shown):
            lines.append(
                "It is not 0 because some biseparable states make this witness negative, so a "
                "negative ⟨W⟩ alone proves nothing."
            )
        return lines

    def _verdict(self) -> list[str]:
        alpha, p = f"α = {self.alpha:g}", _p(self.p_value)
        if self.verdict is Verdict.GENUINE:
            n = len(self.circuit.qubits)
            return [f"genuine: all {n} qubits are entangled together ({p}, {alpha})."]
        separable = f"the fully separable bound {self._show(self.separable_bound)}"
        p_separable = _p(self.separable_p_value)
        if self.verdict is Verdict.ENTANGLED:
            return [
                f"entangled: ⟨W⟩ is below {separable} ({p_separable}, {alpha}).",
                f"That all qubits are entangled together is not shown ({p}).",
            ]
        return [
            f"inconclusive: ⟨W⟩ is not shown to be below the threshold ({p}) or {separable} "
            f"({p_separable}) at {alpha}. This does not mean that the state is separable."
        ]


def _p(value: float) -> str:
    return "p < 1e-299" if value < 1e-299 else f"p = {value:.2g}"


def _share(tolerance: Tolerance) -> str:
    low, high = tolerance.interval
    return f"{tolerance.value:.1%} ({low:.1%} to {high:.1%})"


def _some(qubits: tuple[int, ...]) -> str:
    shown = qubits if len(qubits) <= 10 else (*qubits[:6], "…", qubits[-1])
    return ", ".join(map(str, shown))
