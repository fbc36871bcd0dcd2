"""Reduce a user's circuit to a plain preparation of one- and two-qubit gates."""

from collections.abc import Sequence

from qiskit import QuantumCircuit
from qiskit.circuit import Gate
from qiskit.circuit.equivalence_library import SessionEquivalenceLibrary
from qiskit.exceptions import QiskitError
from qiskit.transpiler import PassManager
from qiskit.transpiler.passes import (
    BasisTranslator,
    HighLevelSynthesis,
    RemoveResetInZeroState,
    UnitarySynthesis,
)

from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_QUBITS, require_at_most

_BASIS = ["u", "cx", "cz", "delay", "reset", "measure"]


def as_preparation(circuit: QuantumCircuit, name: str, num_qubits: int | None) -> QuantumCircuit:
    """Drop final measurements and classical bits, and expand every gate.

    Args:
        circuit: As the user wrote it.
        name: For messages.
        num_qubits: The width wanted, if known. Idle qubits are left out of a wider circuit when
            that leaves exactly this many.

    Raises:
        InputError: If it does not prepare one definite pure state.
    """
    require_at_most(circuit.num_qubits, MAX_QUBITS, f"qubits in {name}")
    if circuit.layout is not None:
        raise InputError(
            f"{name} is already transpiled, so its qubits are a device's. Pass the circuit from "
            "before transpiling; qwitlab places it itself."
        )
    if circuit.parameters:
        names = ", ".join(parameter.name for parameter in circuit.parameters)
        raise InputError(f"{name} has parameters without values ({names}). Assign them first.")
    if circuit.has_control_flow_op():
        raise _not_unitary(name, "classical control")
    lowered = _lower(circuit, name)
    body = lowered.remove_final_measurements(inplace=False)
    for instruction in body.data:
        if not isinstance(instruction.operation, Gate) and instruction.name not in (
            "barrier",
            "delay",
        ):
            raise _not_unitary(name, f"a {instruction.name} before its end")

    qubits = list(lowered.qubits)
    if num_qubits is not None and len(qubits) > num_qubits:
        for idle in (("barrier", "delay"), ("barrier", "delay", "measure")):
            used = {q for op in lowered.data if op.name not in idle for q in op.qubits}
            if len(used) == num_qubits:
                return on_qubits(body, [i for i, q in enumerate(qubits) if q in used])
    return on_qubits(body, range(len(qubits)))


def on_qubits(circuit: QuantumCircuit, kept: Sequence[int]) -> QuantumCircuit:
    """Return the circuit on a plain register of the kept qubits; the others must have no gates."""
    wire = {circuit.qubits[qubit]: index for index, qubit in enumerate(kept)}
    result = QuantumCircuit(len(wire))
    for instruction in circuit.data:
        wires = [wire[qubit] for qubit in instruction.qubits if qubit in wire]
        if wires and instruction.name == "barrier":
            result.barrier(wires)
        elif wires:
            result.append(instruction.operation, wires)
    return result


def _lower(circuit: QuantumCircuit, name: str) -> QuantumCircuit:
    passes = [
        HighLevelSynthesis(
            basis_gates=[*_BASIS, "unitary"], equivalence_library=SessionEquivalenceLibrary
        ),
        UnitarySynthesis(["u", "cx"]),
        BasisTranslator(SessionEquivalenceLibrary, _BASIS),
        RemoveResetInZeroState(),
    ]
    try:
        return PassManager(passes).run(_inline(circuit))
    except QiskitError as error:
        raise InputError(f"{name} has a gate without a definition: {error.message}") from error


def _inline(circuit: QuantumCircuit) -> QuantumCircuit:
    """Expand custom gates first. The transpiler goes by names, and a user's may be a known one."""
    result = circuit.copy_empty_like()
    for op in circuit.data:
        body = None if op.is_standard_gate() else getattr(op.operation, "definition", None)
        if body is None:
            result.append(op)
        else:
            result.compose(_inline(body), op.qubits, op.clbits, inplace=True)
    return result


def _not_unitary(name: str, feature: str) -> InputError:
    return InputError(
        f"{name} has {feature}. A state must be prepared by gates alone; only final measurements "
        "are dropped."
    )
