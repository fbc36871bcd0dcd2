"""Turn the parts of a device's noise up and down separately."""

from dataclasses import replace
from math import exp, prod

from qwitlab.model.calibration import Calibration, GateNoise, NoiseScale, QubitNoise


def scale_noise(calibration: Calibration, scale: NoiseScale) -> Calibration:
    """Return the calibration with each kind of error multiplied by its factor.

    A gate's reported error includes the relaxation during it. That part follows the relaxation
    factor, and only the rest follows the gate factor.
    """

    def time(value: float | None) -> float | None:
        return value / scale.relaxation if value and scale.relaxation else None

    def readout(error: float) -> float:
        return min(error * scale.readout, max(error, 0.5))

    qubits = tuple(
        QubitNoise(time(q.t1), time(q.t2), readout(q.p1_given_0), readout(q.p0_given_1))
        for q in calibration.qubits
    )
    gates = []
    for gate in calibration.gates:
        rest = max(gate.error - _relaxation_error(gate, calibration.qubits), 0)
        gates.append(
            replace(gate, error=min(scale.gate * rest + _relaxation_error(gate, qubits), 1))
        )
    return replace(calibration, qubits=qubits, gates=tuple(gates))


def _relaxation_error(gate: GateNoise, qubits: tuple[QubitNoise, ...]) -> float:
    """Return the average infidelity of T1 and T2 decay over the gate's duration."""

    def process_fidelity(qubit: QubitNoise) -> float:
        t1, t2 = qubit.times
        return (1 + exp(-gate.duration / t1) + 2 * exp(-gate.duration / t2)) / 4

    size = 2 ** len(gate.qubits)
    return (1 - prod(process_fidelity(qubits[q]) for q in gate.qubits)) * size / (size + 1)
