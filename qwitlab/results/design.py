"""The results of designing and of exporting a witness."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qwitlab.results.audit import Audit
from qwitlab.results.shot_plan import ShotPlan
from qwitlab.results.text import section


@dataclass(frozen=True)
class Design(Audit):
    """The :class:`~qwitlab.results.audit.Audit` of a new witness.

    Attributes:
        method: The designer.
        details: What that designer reports about its work.
        shot_plan: The predicted shots, for the noise or backend if one was given.
        out: The file that it was saved in, if any.
    """

    method: str
    details: dict[str, float | int | str]
    shot_plan: ShotPlan
    out: Path | None

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--json`` prints."""
        return super().to_dict() | {
            "method": self.method,
            "details": self.details,
            "predicted_shots": self.shot_plan.shots,
            "shot_plan": self.shot_plan.to_dict(),
            "out": self.out and str(self.out),
        }

    def __str__(self) -> str:
        lines = [super().__str__(), section("Shots", self.shot_plan.prediction())]
        if self.details:
            facts = (
                f"{key.replace('_', ' ')} = {value:.6g}" for key, value in self.details.items()
            )
            lines.append(section("Training", ", ".join(facts)))
        return "\n".join([*lines, "", f"Saved in {self.out}"] if self.out else lines)


@dataclass(frozen=True)
class Export:
    """A witness written in another form, which does not carry its bound."""

    witness: str
    format: str
    out: Path
    bound: float

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--json`` prints."""
        return vars(self) | {"out": str(self.out)}

    def __str__(self) -> str:
        return (
            f"Wrote {self.witness} to {self.out}.\n"
            f"Judge ⟨W⟩ against its proven biseparable bound, {self.bound:z.6g}."
        )
