"""Build a plan: circuits, procedures and trials. Nothing here sees an outcome."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import pairwise

import numpy as np

from qwitlab.backends.device import Device
from qwitlab.circuits.placement import Placement, place
from qwitlab.model.limits import MAX_STATEVECTOR_QUBITS, require_at_most
from qwitlab.model.plan import (
    CircuitRecord,
    Component,
    Plan,
    Procedure,
    Provenance,
    Strategy,
    Trial,
)
from qwitlab.model.witness import State, Witness
from qwitlab.schemes.collective import collective_scheme, direction
from qwitlab.schemes.rows import allocate, require_enough
from qwitlab.tuning.procedure import Tuner
from qwitlab.tuning.terms import ideal_facts

_LEAST_CALIBRATION_SHOTS = 1000
_PACKAGES = ("qwitlab", "qiskit", "qiskit-aer", "numpy")


class Planner:
    """Collects a run's parts. Each ``add`` method returns the new part's index."""

    def __init__(self, kind: str, device: Device, alpha: float) -> None:
        self.kind, self.device, self.alpha = kind, device, alpha
        self.placements: list[Placement] = []
        self.procedures: list[Procedure] = []
        self.trials: list[Trial] = []
        self._names: list[str] = []
        self._blanks: dict[int, int] = {}
        self._ends = [0]

    def add_circuit(self, name: str, placement: Placement) -> int:
        """Add a transpiled circuit; ``name`` becomes its file's stem."""
        self.placements.append(placement)
        self._names.append(name if name not in self._names else f"{name}_{len(self._names)}")
        return len(self.placements) - 1

    def add_state(self, state: State) -> int:
        """Transpile a state onto the device's best qubits, and add its circuit."""
        device = self.device
        return self.add_circuit(
            "state", place(state.circuit, device.target, idle_delays=device.idle_delays)
        )

    def blank(self, circuit: int) -> int:
        """Return a circuit that reads the same qubits as this one, but prepares nothing."""
        if circuit not in self._blanks:
            self._blanks[circuit] = self.add_circuit("blank", self.placements[circuit].blank())
        return self._blanks[circuit]

    def mixture(self, circuit: int, white_noise: float) -> tuple[Component, ...]:
        """Return the components of a circuit's state under white noise."""
        if not white_noise:
            return (Component(circuit),)
        noise = Component(self.blank(circuit), white_noise, white=True)
        return (Component(circuit, 1 - white_noise), noise)

    def add_procedure(
        self, witness: Witness, state: State, circuit: int, shots: int, white_noise: float = 0.0
    ) -> int:
        """Add a way to measure the witness, tuned to what this circuit is predicted to make."""
        require_enough(shots, witness.num_settings)
        placement = self.placements[circuit]
        tuner = Tuner(witness, state, white_noise=white_noise, success=placement.success)
        max_rows = self.device.max_rows(placement)
        self.procedures.append(tuner.procedure(shots, alpha=self.alpha, max_rows=max_rows))
        return len(self.procedures) - 1

    def trial(
        self, state: State, role: str, procedure: int, circuit: int, white_noise: float = 0.0
    ) -> Trial:
        """Return the trial of one state, with its ideal values."""
        facts = ideal_facts(self.procedures[procedure], state, white_noise)
        return Trial(state.name, role, procedure, self.mixture(circuit, white_noise), facts)

    def calibration(self, procedure: int, circuit: int) -> Trial:
        """Return a trial that reads |0…0⟩ on a circuit's qubits, to measure their readout error."""
        measured, placement = self.procedures[procedure], self.placements[circuit]
        n, shots = measured.witness.num_qubits, max(measured.shots // 2, _LEAST_CALIBRATION_SHOTS)
        require_at_most(n, MAX_STATEVECTOR_QUBITS, "qubits to mitigate", "Leave --mitigate out.")
        scheme = collective_scheme(direction(0, 0)[None], np.arange(n + 1)[None], 0.0)
        sizes = allocate(
            np.ones(1), shots, n, white_noise=0, max_rows=self.device.max_rows(placement)
        )
        # Only its counts are used, so its test needs no tuning.
        strategy = Strategy(np.zeros(1), 0.5, 1.0)
        self.procedures.append(Procedure(measured.witness, scheme, sizes, shots, strategy))
        return Trial(
            "|0…0⟩", "calibration", len(self.procedures) - 1, (Component(self.blank(circuit)),)
        )

    def add_batch(self, *trials: Trial) -> None:
        """Add trials that run together. Their circuits must share one layout."""
        self.trials += trials
        self._ends.append(len(self.trials))

    def plan(self, seed: int) -> Plan:
        """Return the finished plan."""
        used = dict.fromkeys(qubit for placement in self.placements for qubit in placement.layout)
        provenance = Provenance(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            seed=seed,
            backend=self.device.record(tuple(used)),
            versions={"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        )
        circuits = tuple(
            CircuitRecord(name, p.layout, p.qubits, p.two_qubit_gates, self.device.method(p))
            for name, p in zip(self._names, self.placements, strict=True)
        )
        batches = tuple(range(*ends) for ends in pairwise(self._ends))
        return Plan(
            self.kind,
            self.alpha,
            tuple(self.procedures),
            circuits,
            tuple(self.trials),
            batches,
            provenance,
        )
