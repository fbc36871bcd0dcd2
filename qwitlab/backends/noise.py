"""From a calibration to Qiskit's target and Aer's errors."""

from functools import lru_cache, reduce

from qiskit import QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import InstructionProperties, QubitProperties, Target
from qiskit_aer import noise

from qwitlab.backends.channels import Channel, noisy_steps
from qwitlab.model.calibration import Calibration


def build_target(calibration: Calibration) -> Target:
    """Return the device as the transpiler sees it."""
    entries: dict[str, dict[tuple[int, ...], InstructionProperties | None]] = {}
    for gate in calibration.gates:
        properties = InstructionProperties(gate.duration, gate.error)
        entries.setdefault(gate.name, {})[gate.qubits] = properties
    qubits = calibration.qubits
    entries["measure"] = {
        (index,): InstructionProperties(0.0, (qubit.p1_given_0 + qubit.p0_given_1) / 2)
        for index, qubit in enumerate(qubits)
    }
    entries["delay"] = dict.fromkeys(entries["measure"])
    target = Target(
        num_qubits=len(qubits),
        dt=calibration.dt,
        qubit_properties=[QubitProperties(qubit.t1, qubit.t2) for qubit in qubits],
    )
    operations = get_standard_gate_name_mapping()
    for name, places in entries.items():
        if name in operations:
            target.add_instruction(operations[name], places)
    return target


def with_noise(preparation: QuantumCircuit, calibration: Calibration) -> QuantumCircuit:
    """Return a circuit without its measurements, and with Aer's errors after its gates.

    Aer's own device model would be built for every qubit, which takes most of a run's time.
    """
    noisy = preparation.copy_empty_like()
    for op, wires, channel in noisy_steps(preparation, calibration):
        if op.name != "delay":
            noisy.append(op)
        if error := _aer_error(channel):
            noisy.append(error, wires)
    return noisy


def readout_model(calibration: Calibration) -> noise.NoiseModel:
    """Return Aer's model of readout, which is asymmetric."""
    model = noise.NoiseModel()
    for index, qubit in enumerate(calibration.qubits):
        up, down = qubit.p1_given_0, qubit.p0_given_1
        model.add_readout_error(noise.ReadoutError([[1 - up, up], [down, 1 - down]]), [index])
    return model


@lru_cache(maxsize=4096)
def _aer_error(channel: Channel) -> noise.QuantumError | None:
    errors = []
    if channel.depolarising:
        errors.append(noise.depolarizing_error(channel.depolarising, len(channel.qubits)))
    if channel.decay_error:
        each = (noise.thermal_relaxation_error(*q.times, channel.seconds) for q in channel.qubits)
        errors.append(reduce(noise.QuantumError.expand, each))
    return reduce(noise.QuantumError.compose, errors) if errors else None
