"""The result of measuring a witness."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qwitlab.model.estimate import Estimate
from qwitlab.model.plan import CircuitRecord, Provenance
from qwitlab.results.estimate import ASSUMPTIONS, estimate_fields, estimate_sections
from qwitlab.results.text import section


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
        advice: A better witness for this state, if there is one.
        run: The run folder, unless saving was turned off.
    """

    witness: str
    state: str
    white_noise: float
    shots: int
    num_settings: int
    circuit: CircuitRecord
    provenance: Provenance
    advice: str | None
    run: Path | None

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--json`` prints."""
        made = self.provenance
        return estimate_fields(self) | {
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
        made = self.provenance
        noise = f" with {self.white_noise * 100:g}% white noise" if self.white_noise else ""
        lines = [
            f"Witness {self.witness}, state {self.state}{noise}, backend {made.backend.name}"
            + " (simulated)" * made.backend.simulated,
            f"{self.shots:,} shots in {self.num_settings} settings on qubits "
            f"{_some(self.circuit.qubits)}; seed {made.seed}",
            "",
            *estimate_sections(self, len(self.circuit.qubits), f"Assumes {ASSUMPTIONS}."),
        ]
        if self.advice:
            lines.append(section("Tip", self.advice))
        return "\n".join([*lines, "", f"Saved in {self.run}"] if self.run else lines)


def _some(qubits: tuple[int, ...]) -> str:
    shown = qubits if len(qubits) <= 10 else (*qubits[:6], "…", qubits[-1])
    return ", ".join(map(str, shown))
