"""From a calibration to Qiskit's target and Aer's noise model."""

from collections.abc import Collection
from dataclasses import replace
from math import inf

from qiskit import QuantumCircuit
from qiskit.circuit import Delay
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import InstructionProperties, QubitProperties, Target
from qiskit_aer.noise import NoiseModel, QuantumError, ReadoutError, RelaxationNoisePass
from qiskit_aer.noise.device import basic_device_gate_errors

from qwitlab.model.calibration import Calibration

GateErrors = dict[tuple[str, tuple[int, ...]], QuantumError]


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


def gate_errors(calibration: Calibration, circuits: Collection[QuantumCircuit]) -> GateErrors:
    """Return the channel that follows each noisy gate of these circuits.

    It is relaxation over the gate's duration, plus the depolarising noise that brings the total
    to the reported error. Building it for unused gates would take most of a run's time.
    """
    used = {
        (instruction.name, tuple(circuit.find_bit(qubit).index for qubit in instruction.qubits))
        for circuit in circuits
        for instruction in circuit.data
    }
    gates = tuple(gate for gate in calibration.gates if (gate.name, gate.qubits) in used)
    errors = basic_device_gate_errors(target=build_target(replace(calibration, gates=gates)))
    return {(name, qubits): error for name, qubits, error in errors if not error.ideal()}


def noise_model(calibration: Calibration, errors: GateErrors) -> NoiseModel:
    """Return Aer's model of the gate errors and of readout, which is asymmetric."""
    model = NoiseModel()
    for (name, qubits), error in errors.items():
        model.add_quantum_error(error, name, qubits)
    for index, qubit in enumerate(calibration.qubits):
        up, down = qubit.p1_given_0, qubit.p0_given_1
        model.add_readout_error(ReadoutError([[1 - up, up], [down, 1 - down]]), [index])
    return model


def relax_while_idle(circuit: QuantumCircuit, calibration: Calibration) -> QuantumCircuit:
    """Follow each delay with T1 and T2 decay."""
    t1s = [qubit.t1 or inf for qubit in calibration.qubits]
    # Measured T2 values sometimes exceed 2·T1, which no channel can do.
    t2s = [min(qubit.t2 or inf, 2 * t1) for qubit, t1 in zip(calibration.qubits, t1s, strict=True)]
    return RelaxationNoisePass(t1s, t2s, calibration.dt, op_types=Delay)(circuit)
