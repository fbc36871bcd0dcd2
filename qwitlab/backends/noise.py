"""From a calibration to Qiskit's target and Aer's noise model."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from qiskit import QuantumCircuit
from qiskit.circuit import Delay
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import InstructionProperties, QubitProperties, Target
from qiskit_aer.noise import NoiseModel, QuantumError, ReadoutError, thermal_relaxation_error
from qiskit_aer.noise.device import basic_device_gate_errors

from qwitlab.model.calibration import Calibration, GateNoise, QubitNoise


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


@lru_cache(maxsize=1024)
def gate_error(gate: GateNoise, qubits: tuple[QubitNoise, ...]) -> QuantumError | None:
    """Return the channel that follows a gate on these qubits, if it is noisy.

    It is relaxation over the gate's duration, plus the depolarising noise that brings the total
    to the reported error.
    """
    alone = Calibration("", None, qubits, (replace(gate, qubits=tuple(range(len(qubits)))),))
    errors = basic_device_gate_errors(target=build_target(alone))
    return next((error for _, _, error in errors if not error.ideal()), None)


@lru_cache(maxsize=4096)
def idle_error(qubit: QubitNoise, seconds: float) -> QuantumError:
    """Return the T1 and T2 decay of a waiting qubit."""
    return thermal_relaxation_error(*qubit.times, seconds)


def delay_seconds(delay: Delay, calibration: Calibration) -> float:
    """Return the length of a scheduled delay, which is in the device's unit if it has one."""
    return delay.duration * (calibration.dt or 1)


def noise_model(calibration: Calibration, circuits: Collection[QuantumCircuit]) -> NoiseModel:
    """Return Aer's model of these circuits' gates, and of readout, which is asymmetric.

    Building it for unused gates too would take most of a run's time.
    """
    used = {
        (instruction.name, tuple(circuit.find_bit(qubit).index for qubit in instruction.qubits))
        for circuit in circuits
        for instruction in circuit.data
    }
    model = NoiseModel()
    for gate in (gate for gate in calibration.gates if (gate.name, gate.qubits) in used):
        error = gate_error(gate, tuple(calibration.qubits[wire] for wire in gate.qubits))
        if error is not None:
            model.add_quantum_error(error, gate.name, gate.qubits)
    for index, qubit in enumerate(calibration.qubits):
        up, down = qubit.p1_given_0, qubit.p0_given_1
        model.add_readout_error(ReadoutError([[1 - up, up], [down, 1 - down]]), [index])
    return model


def relax_while_idle(circuit: QuantumCircuit, calibration: Calibration) -> QuantumCircuit:
    """Replace each delay with its decay."""
    relaxed = circuit.copy_empty_like()
    for op in circuit.data:
        if op.name != "delay":
            relaxed.append(op)
        elif (qubit := calibration.qubits[circuit.find_bit(op.qubits[0]).index]).t1 or qubit.t2:
            relaxed.append(idle_error(qubit, delay_seconds(op.operation, calibration)), op.qubits)
    return relaxed
