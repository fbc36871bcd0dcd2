"""Aer, with the noise of a calibration on the qubits in use."""

from collections.abc import Iterator, Sequence

import numpy as np
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator

from qwitlab.backends.device import Workload
from qwitlab.backends.jobs import MAX_CIRCUITS, run_rows
from qwitlab.backends.noise import build_target, noise_model, relax_while_idle
from qwitlab.backends.sampling import pauli_vector, sample
from qwitlab.backends.scaling import scale_noise
from qwitlab.backends.transfer import evolve_template, readout_effects
from qwitlab.circuits.placement import Placement, measurement_angles
from qwitlab.model.calibration import BackendRecord, Calibration
from qwitlab.model.limits import MAX_DENSITY_QUBITS
from qwitlab.model.order import Array, apply_local
from qwitlab.model.shots import Counts, Job

_MAX_SAMPLED_ROWS = 500_000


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
        if placement.preparation.parameters:
            return "Aer's noise channels, as transfer matrices"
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
        if _method(first) != "density_matrix":
            model = noise_model(calibration, [p.circuit() for p in placements.values()])
            aer = AerSimulator(method=_method(first), noise_model=model)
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
            vectors[states] = _evolve(placement, values, calibration)
            effects[rows] = readout_effects(workload.angles[rows], placement.measured, calibration)
        yield Job(sample(vectors, workload.state, effects, workload.shots, rng))


def seen_state(placement: Placement, calibration: Calibration) -> Array:
    """Return the noisy state's Pauli vector, shrunk as symmetrised measurement shrinks it."""
    state = _evolve(placement, np.zeros((1, 0)), calibration)
    axes = np.repeat(np.eye(3)[:, None], len(placement.measured), axis=1)
    along, against = (
        readout_effects(measurement_angles(sign * axes), placement.measured, calibration)
        for sign in (1, -1)
    )
    gains = np.insert(np.einsum("aqa->qa", (against - along)[..., 1:]), 0, 1, axis=1)
    return apply_local(state, gains[None, :, :, None] * np.eye(4))[0]


def _method(placement: Placement) -> str:
    small = len(placement.layout) <= MAX_DENSITY_QUBITS
    return "density_matrix" if small else "matrix_product_state"


def _evolve(placement: Placement, values: Array, calibration: Calibration) -> Array:
    """Return the prepared state's Pauli vector for each row of parameter values."""
    if placement.preparation.parameters:
        return evolve_template(placement.preparation, values, placement.measured, calibration)
    circuit = relax_while_idle(placement.preparation, calibration)
    aer = AerSimulator(method="density_matrix", noise_model=noise_model(calibration, [circuit]))
    circuit.save_density_matrix(list(placement.measured))
    return pauli_vector(aer.run(circuit, shots=1).result().data()["density_matrix"].data)[None]
