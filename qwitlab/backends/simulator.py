"""Aer, with the noise of a calibration on the qubits in use."""

from collections.abc import Iterator

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import PTM
from qiskit_aer import AerSimulator

from qwitlab.backends.jobs import MAX_CIRCUITS, run_rows
from qwitlab.backends.noise import (
    GateErrors,
    build_target,
    gate_errors,
    noise_model,
    relax_while_idle,
)
from qwitlab.backends.sampling import pauli_vector, sample
from qwitlab.circuits.placement import Placement, measurement_angles
from qwitlab.model.calibration import BackendRecord, Calibration
from qwitlab.model.limits import MAX_DENSITY_QUBITS
from qwitlab.model.order import Array
from qwitlab.model.plan import Counts, Plan

_MAX_SAMPLED_ROWS = 500_000
_SX = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, -1], [0, 0, 1, 0]], dtype=float)
"""The Pauli transfer matrix of sx: a quarter turn about x."""


class Simulator:
    """A :class:`~qwitlab.backends.device.Device` that follows a calibration.

    Small states are evolved once as a density matrix, which every setting then samples. Larger
    ones run shot by shot as matrix product states. Neither method approximates.
    """

    idle_delays = True

    def __init__(self, name: str, calibration: Calibration) -> None:
        self.name = name
        self.calibration = calibration
        self.target = build_target(calibration)

    def max_rows(self, placement: Placement) -> int:
        """Return how many different circuits it can reasonably run for one state."""
        return _MAX_SAMPLED_ROWS if _method(placement) == "density_matrix" else MAX_CIRCUITS

    def record(self, placement: Placement) -> BackendRecord:
        """Describe it for the run folder."""
        calibration = self.calibration.restrict(placement.layout)
        return BackendRecord(self.name, True, f"Aer {_method(placement)}", calibration)

    def run(self, plan: Plan, placement: Placement, rng: np.random.Generator) -> Iterator[Counts]:
        """Take the plan's shots."""
        calibration = self.calibration.restrict(placement.layout)
        errors = gate_errors(calibration, [placement.preparation, placement.measurement])
        aer = AerSimulator(method=_method(placement), noise_model=noise_model(calibration, errors))
        if _method(placement) != "density_matrix":
            noisy = relax_while_idle(placement.circuit(), calibration)
            yield Counts.join(
                list(run_rows(aer, [noisy, placement.circuit(white=True)], plan, rng))
            )
            return

        n, rows = len(placement.measured), plan.rows
        prepared = _evolve(aer, relax_while_idle(placement.preparation, calibration), placement)
        blank = np.zeros((2**n, 2**n))
        blank[0, 0] = 1
        angles = measurement_angles(rows.directions(plan.scheme.settings))
        effects = _effects(angles, placement, calibration, errors)
        states = np.array([pauli_vector(prepared), pauli_vector(blank)])
        yield sample(states, rows.white.astype(int), effects, rows.shots, rng)


def _method(placement: Placement) -> str:
    small = len(placement.layout) <= MAX_DENSITY_QUBITS
    return "density_matrix" if small else "matrix_product_state"


def _evolve(aer: AerSimulator, preparation: QuantumCircuit, placement: Placement) -> Array:
    circuit = preparation.copy()
    circuit.save_density_matrix(list(placement.measured))
    return aer.run(circuit, shots=1).result().data()["density_matrix"].data


def _effects(
    angles: Array, placement: Placement, calibration: Calibration, errors: GateErrors
) -> Array:
    """Carry each qubit's "reads 1" effect backwards through its noisy measurement layer."""
    effects = np.empty((len(angles), len(placement.measured), 4))
    for index, wire in enumerate(placement.measured):
        up, down = calibration.qubits[wire].p1_given_0, calibration.qubits[wire].p0_given_1
        error = errors.get(("sx", (wire,)))
        noisy_sx = _SX if error is None else PTM(error.to_quantumchannel()).data.real @ _SX
        effect = np.tile([(1 + up - down) / 2, 0, 0, (up + down - 1) / 2], (len(angles), 1))
        for angle in (angles[:, 2 * index + 1], angles[:, 2 * index]):
            effect = effect @ noisy_sx
            turned = (effect[:, 1] + 1j * effect[:, 2]) * np.exp(-1j * angle)
            effect[:, 1], effect[:, 2] = turned.real, turned.imag
        effects[:, index] = effect
    return effects
