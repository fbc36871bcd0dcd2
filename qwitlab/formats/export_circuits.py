"""A folder of OpenQASM circuits, with their shots and a template for their counts."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, qasm2, qasm3
from qiskit.circuit.library import U3Gate

from qwitlab.formats.counts.settings import write_setting
from qwitlab.formats.counts.sources import VERSION
from qwitlab.model.errors import InputError
from qwitlab.model.order import Array, polar_angles
from qwitlab.model.witness import State

DUMPERS = {"qasm3": qasm3.dumps, "qasm2": qasm2.dumps}
MANIFEST = "manifest.json"
TEMPLATE = "counts.json"
WITNESS = "witness.json"


def circuit_files(
    witness: str, state: State, settings: Array, shots: Array, language: str
) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each circuit, then of the manifest and the template.

    A circuit that reads along an opposite axis is listed with that axis as its setting. So its
    counts go in as they come, and there is no separate record of flips to undo.
    """
    preparation, entries = _preparation(state, language), []
    for index, setting in enumerate(settings):
        name = f"circuit_{index:0{len(str(len(settings) - 1))}}.qasm"
        yield name, DUMPERS[language](_measured(preparation, setting)).rstrip() + "\n"
        entries.append(
            {"file": name, "setting": write_setting(setting), "shots": int(shots[index])}
        )
    header = {
        "version": VERSION,
        "witness": witness,
        "state": state.name,
        "label_order": "q0-right",
    }
    totals = {"language": language, "num_qubits": state.num_qubits, "shots": int(shots.sum())}
    yield MANIFEST, _dump({"format": "qwitlab-manifest"} | header | totals, entries)
    blanks: list[dict[str, Any]] = [entry | {"counts": {}} for entry in entries]
    yield TEMPLATE, _dump({"format": "qwitlab-counts"} | header, blanks)


def _preparation(state: State, language: str) -> QuantumCircuit:
    circuit = QuantumCircuit(state.num_qubits)
    for instruction in state.circuit.data:
        operation = instruction.operation
        if language == "qasm2" and operation.name == "delay":
            raise InputError(f"{state.name} has a delay, which OpenQASM 2 lacks. Use qasm3.")
        if language == "qasm2" and operation.name == "u":
            # The standard qelib1.inc knows this gate only as u3.
            operation = U3Gate(*operation.params)
        circuit.append(operation, [state.circuit.find_bit(q).index for q in instruction.qubits])
    # Without the barrier, a compiler may treat the preparation differently for each setting.
    circuit.barrier()
    circuit.add_register(ClassicalRegister(state.num_qubits, "c"))
    return circuit


def _measured(preparation: QuantumCircuit, setting: Array) -> QuantumCircuit:
    circuit = preparation.copy()
    for qubit, (theta, phi) in enumerate(np.transpose(polar_angles(setting)).tolist()):
        if phi:
            circuit.rz(-phi, qubit)
        if theta:
            circuit.ry(-theta, qubit)
    circuit.measure(circuit.qubits, circuit.clbits)
    return circuit


def _dump(header: dict[str, Any], entries: list[dict[str, Any]]) -> str:
    """Write JSON with a line for each circuit, so that it is easy to fill in by hand."""
    fields = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in header.items())
    lines = ",\n".join(f"  {json.dumps(entry)}" for entry in entries)
    return f'{{\n{fields} "circuits": [\n{lines}\n ]\n}}\n'
