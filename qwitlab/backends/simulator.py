"""Aer, with the noise of a calibration on the qubits in use."""

from collections.abc import Iterator, Sequence

import numpy as np
from qiskit.quantum_info import PTM
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator

from qwitlab.backends.device import Workload
from qwitlab.backends.jobs import MAX_CIRCUITS, run_rows
from qwitlab.backends.noise import (
    GateErrors,
    build_target,
    gate_errors,
    noise_model,
    relax_while_idle,
)
from qwitlab.backends.sampling import pauli_vector, sample
from qwitlab.backends.scaling import scale_noise
from qwitlab.circuits.placement import Placement, measurement_angles
from qwitlab.model.calibration import BackendRecord, Calibration
from qwitlab.model.limits import MAX_DENSITY_QUBITS
from qwitlab.model.order import Array, apply_local
from qwitlab.model.shots import Counts, Job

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

    @property
    def target(self) -> Target:
        """Its qubits and gates."""
        return build_target(self.calibration)

    def max_rows(self, placement: Placement) -> int:
        """Return how many different circuits it can reasonably run for one state."""
        return _MAX_SAMPLED_ROWS if _method(placement) == "density_matrix" else MAX_CIRCUITS

    def method(self, placement: Placement) -> str:
        """Say how it would produce this circuit's shots."""
        return f"Aer {_method(placement)}"

    def record(self, layout: Sequence[int]) -> BackendRecord:
        """Describe it, on these qubits, for the run folder."""
        return BackendRecord(self.name, True, tuple(layout), self.calibration.restrict(layout))

    def run(self, workload: Workload, rng: np.random.Generator) -> Iterator[Job]:
        """Take the shots, as one job."""
        placements = workload.circuits
        first = next(iter(placements.values()))
        calibration = self.calibration.restrict(first.layout)
        if workload.noise_scale:
            calibration = scale_noise(calibration, workload.noise_scale)
        circuits = [c for p in placements.values() for c in (p.preparation, p.measurement)]
        errors = gate_errors(calibration, circuits)
        aer = AerSimulator(method=_method(first), noise_model=noise_model(calibration, errors))
        if _method(first) != "density_matrix":
            noisy = {k: relax_while_idle(p.circuit(), calibration) for k, p in placements.items()}
            yield Job(Counts.join([job.counts for job in run_rows(aer, noisy, workload, rng)]))
            return

        n = len(first.measured)
        vectors = np.empty((len(workload.states), 4**n))
        effects = np.empty((len(workload.shots), n, 4))
        circuit_of = np.array([state.circuit for state in workload.states])
        for index, placement in placements.items():
            states, rows = np.flatnonzero(circuit_of == index), circuit_of[workload.state] == index
            values = np.array([workload.states[k].values for k in states.tolist()])
            vectors[states] = pauli_vector(_evolve(aer, placement, values, calibration))
            effects[rows] = _effects(workload.angles[rows], placement, calibration, errors)
        yield Job(sample(vectors, workload.state, effects, workload.shots, rng))


def seen_state(placement: Placement, calibration: Calibration) -> Array:
    """Return the noisy state's Pauli vector, shrunk as symmetrised measurement shrinks it."""
    errors = gate_errors(calibration, [placement.preparation, placement.measurement])
    aer = AerSimulator(method="density_matrix", noise_model=noise_model(calibration, errors))
    state = pauli_vector(_evolve(aer, placement, np.zeros((1, 0)), calibration))
    axes = np.repeat(np.eye(3)[:, None], len(placement.measured), axis=1)
    along, against = (
        _effects(measurement_angles(sign * axes), placement, calibration, errors)
        for sign in (1, -1)
    )
    gains = np.insert(np.einsum("aqa->qa", (against - along)[..., 1:]), 0, 1, axis=1)
    return apply_local(state, gains[None, :, :, None] * np.eye(4))[0]


def _method(placement: Placement) -> str:
    small = len(placement.layout) <= MAX_DENSITY_QUBITS
    return "density_matrix" if small else "matrix_product_state"


def _evolve(
    aer: AerSimulator, placement: Placement, values: Array, calibration: Calibration
) -> Array:
    """Return the prepared density matrix for each row of parameter values."""
    circuit = relax_while_idle(placement.preparation, calibration)
    circuit.save_density_matrix(list(placement.measured))
    binds = dict(zip(circuit.parameters, values.T.tolist(), strict=True))
    results = aer.run(circuit, shots=1, parameter_binds=[binds] if binds else None).result().results
    return np.array([result.data.density_matrix.data for result in results])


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
