"""OpenQASM 2 and 3 files as state preparations."""

import re
from pathlib import Path

from qiskit import QuantumCircuit, qasm2, qasm3

from qwitlab.circuits.lowering import as_preparation
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_QUBITS, require_at_most
from qwitlab.model.witness import State

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_REGISTER = re.compile(r"\b(qreg\s+\w+|qubit|creg\s+\w+|bit)\s*\[\s*(\d{1,30})")
_MAX_CLBITS = 100_000


def parse_qasm(text: str, path: Path, num_qubits: int | None) -> QuantumCircuit:
    """Return the preparation that a program describes; see :func:`as_preparation`."""
    code = _COMMENT.sub("", text)
    # The loaders allocate every declared bit, so sizes are checked on the text.
    for letter, limit, what in (("q", MAX_QUBITS, "qubits"), ("cb", _MAX_CLBITS, "bits")):
        declared = sum(int(size) for kind, size in _REGISTER.findall(code) if kind[0] in letter)
        require_at_most(declared, limit, f"{what} in {path}")
    try:
        if re.search(r"\bOPENQASM\s+2|qelib1\.inc", code):
            circuit = qasm2.loads(
                text, include_path=[path.parent], custom_instructions=_undefined_gates(code)
            )
        else:
            circuit = qasm3.loads(text)
    # The OpenQASM 3 parser raises bare exceptions of several libraries.
    except Exception as error:
        raise InputError(f"{path} is not valid OpenQASM: {_reason(error)}") from error
    return as_preparation(circuit, str(path), num_qubits)


def dump_target(state: State) -> str:
    """Return a state's circuit as OpenQASM 2."""
    return qasm2.dumps(state.circuit)


def _undefined_gates(code: str) -> list[qasm2.CustomInstruction]:
    """Offer the gates that Qiskit writes without defining, unless the file has its own."""
    defined = set(re.findall(r"\bgate\s+(\w+)", code))
    return [gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if gate.name not in defined]


def _reason(error: BaseException) -> str:
    cause = error.__cause__
    token = getattr(cause.args[0], "offendingToken", None) if cause and cause.args else None
    if token is not None:
        return f"line {token.line}: unexpected {token.text!r}"
    message = str(getattr(error, "message", error))
    return re.sub(r"^(?:<input>:)?(\d+),\d+:", r"line \1:", message) or "it cannot be parsed"
