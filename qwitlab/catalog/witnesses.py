"""Witnesses by name, from files and from Pauli sums."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from qiskit.quantum_info import SparsePauliOp

from qwitlab.catalog.certify import certify, checked_operator
from qwitlab.catalog.families import KINDS, family_witness, stabiliser_witness
from qwitlab.catalog.graphs import SCHEMES
from qwitlab.catalog.states import StateLike, load_state, parse_state_name, similar_states
from qwitlab.formats.files import is_file_name, require_new, write_atomically
from qwitlab.formats.witness_json import dump_witness, read_witness_json
from qwitlab.formats.witness_table import read_witness_table
from qwitlab.model.errors import InputError, unknown_name
from qwitlab.model.scheme import CheckScore
from qwitlab.model.witness import Draft, Witness

WitnessLike: TypeAlias = str | PathLike[str] | SparsePauliOp | Witness


def bundled_files() -> dict[str, Path]:
    """Map each bundled witness's name to its file."""
    files = {path.stem: path for path in Path(__file__).with_name("data").glob("*.json")}
    in_order = sorted(files, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(3), name))
    return {name: files[name] for name in in_order}


def load_witness(witness: WitnessLike, *, target: StateLike | None = None) -> Witness:
    """Return a witness with proven bounds.

    A stored certificate is re-checked. Where there is none, or it no longer fits, one is found.

    Args:
        witness: A name from ``qwitlab list``, a JSON or CSV file, or a ``SparsePauliOp``.
        target: The state that it is meant to detect, if it has none or to replace its own.

    Raises:
        InputError: If it is unknown, malformed or past a limit.

    >>> round(load_witness("w4_28").bounds.biseparable, 4)
    -0.6085
    """
    if isinstance(witness, SparsePauliOp):
        if witness.parameters:
            raise InputError("the operator has parameters without values. Assign them first.")
        terms = tuple((label, complex(value)) for label, value in witness.to_list())
        return from_draft(Draft(terms=terms), "operator", target)
    if isinstance(witness, Witness):
        return _aim(witness, target)
    if not isinstance(witness, str | PathLike):
        raise InputError(
            f"a witness must be a name, a file or a SparsePauliOp, not {type(witness).__name__}."
        )
    if is_file_name(witness):
        path = Path(witness)
        read = read_witness_json if path.suffix.lower() == ".json" else read_witness_table
        return from_draft(read(path), path.name, target)
    name = str(witness).strip().lower()
    if name in (bundled := bundled_files()):
        return from_draft(read_witness_json(bundled[name]), name, target)
    return _family(name, target)


def candidates(witness: WitnessLike, *, target: StateLike | None = None) -> list[Witness]:
    """Return the witness, or for a bare state name with none bundled, the families that suit it."""
    first = load_witness(witness, target=target)
    state = parse_state_name(witness.strip().lower()) if isinstance(witness, str) else None
    if state is None or first.certificate is not None:
        return [first]
    others = {"ghz": ("2setting", "sampled"), "cluster": ("colouring",)}.get(state.family, ())
    return [first, *(_family(f"{state}_{kind}", target) for kind in others)]


def save_witness(witness: Witness, path: str | PathLike[str]) -> None:
    """Write a witness and its certificate to a new JSON file, so that it is not solved again."""
    require_witness_path(Path(path))
    write_atomically(Path(path), dump_witness(witness))


def require_witness_path(path: Path) -> None:
    """Refuse a path from which a saved witness could not be read back, or which is taken."""
    if path.suffix.lower() != ".json":
        raise InputError(f"{path} must end in .json: a witness is saved as JSON.")
    require_new(path)


def from_draft(draft: Draft, name: str, target: StateLike | None = None) -> Witness:
    """Validate and certify a draft. Its target is checked first, since a proof can take long."""
    target = draft.target if target is None else target
    if draft.family:
        return _family(draft.family, target)
    if (scheme := draft.scheme) and (scheme.sampled or CheckScore in map(type, scheme.scores)):
        raise InputError(
            f"{name} has generators or checks, which only a built-in family may. Name the family, "
            "as in --witness sampled --target STATE."
        )
    operator = checked_operator(draft, name)
    size = draft.scheme.num_qubits if draft.scheme else getattr(operator, "num_qubits", None)
    state = None if target is None else load_state(target, num_qubits=size)
    return certify(draft, name, operator, state)


def _aim(witness: Witness, target: StateLike | None) -> Witness:
    if target is None:
        return witness
    if witness.certificate is None and witness.name in SCHEMES:
        return _family(witness.name, target)
    return replace(witness, target=load_state(target, num_qubits=witness.num_qubits))


def _family(name: str, target: StateLike | None) -> Witness:
    if name in SCHEMES:
        if target is None:
            raise InputError(
                f"the {name} witness is built from its target. Name one, as in --target "
                f"graph.edges, or use a name such as cluster20_{name}."
            )
        return stabiliser_witness(load_state(target), name)
    prefix, _, kind = name.rpartition("_")
    if kind in KINDS and (state := parse_state_name(prefix)):
        return _aim(family_witness(state, kind), target)
    if state := parse_state_name(name):
        return _aim(family_witness(state, "fidelity"), target)
    states = similar_states(name)
    families = [f"{state}_fidelity" for state in states] + [f"{states[0]}_{k}" for k in KINDS]
    families += [f"{states[2]}_{kind}" for kind in SCHEMES]
    raise unknown_name("witness", name, [*bundled_files(), *states, *families, *SCHEMES])
