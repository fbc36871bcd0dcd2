"""Everything that is known about a run before its first shot."""

from dataclasses import dataclass

from qwitlab.model.calibration import BackendRecord
from qwitlab.model.plan import Plan
from qwitlab.model.witness import Witness


@dataclass(frozen=True)
class Provenance:
    """How a run was made.

    Attributes:
        created: The time, in UTC and ISO form.
        state: The prepared state's name.
        white_noise: The share of white noise mixed in.
        seed: Repeats the run exactly on a simulator.
        layout: The physical qubit of each wire in the circuits.
        qubits: The physical qubit on which each of the state's qubits is read.
        two_qubit_gates: In the transpiled preparation.
        backend: What took the shots, with its noise.
        versions: Of qwitlab and the libraries that shape a result.
    """

    created: str
    state: str
    white_noise: float
    seed: int
    layout: tuple[int, ...]
    qubits: tuple[int, ...]
    two_qubit_gates: int
    backend: BackendRecord
    versions: dict[str, str]


@dataclass(frozen=True, eq=False)
class Experiment:
    """A witness, the plan that measures it, and the significance level chosen beforehand."""

    witness: Witness
    plan: Plan
    alpha: float
    provenance: Provenance
