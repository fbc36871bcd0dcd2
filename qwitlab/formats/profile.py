"""Noise profiles in TOML."""

import tomllib
from itertools import combinations, pairwise
from math import inf
from pathlib import Path
from typing import Any

from qwitlab.formats.files import read_text, require_version
from qwitlab.model.calibration import Calibration, GateNoise, QubitNoise
from qwitlab.model.errors import InputError, suggestion
from qwitlab.model.limits import MAX_QUBITS, require_at_most

VERSION = 1
MAX_BYTES = 2**22
_RANGES = {
    "relaxation.t1_us": (1e-3, inf),
    "relaxation.t2_us": (1e-3, inf),
    "readout.p1_given_0": (0, 0.5),
    "readout.p0_given_1": (0, 0.5),
    "one_qubit_gate.error": (0, 0.5),
    "one_qubit_gate.duration_ns": (0, 1e9),
    "two_qubit_gate.error": (0, 0.75),
    "two_qubit_gate.duration_ns": (0, 1e9),
}
_KEYS = ["version", "source", "coupling", *_RANGES]


def read_profile(path: Path, num_qubits: int) -> Calibration:
    """Read a profile. One that lists no single qubits or couplers grows to ``num_qubits``."""
    values = _read_keys(path)
    require_version(path, values.get("version", VERSION), VERSION)
    coupling = values.get("coupling", "line")
    coupling = coupling.strip().lower() if isinstance(coupling, str) else coupling
    listed = [
        len(value)
        for key, value in values.items()
        if key in _RANGES and isinstance(value, list) and not key.startswith("two")
    ]
    pairs = _couplers(path, coupling, max(listed, default=num_qubits))
    if isinstance(coupling, list):
        listed.append(max(map(max, pairs)) + 1)
    size = max(listed, default=num_qubits)
    require_at_most(size, MAX_QUBITS, f"qubits in {path}", "Describe fewer.")

    def column(key: str, default: float = 0.0) -> list[float]:
        count, unit = (len(pairs), "coupler") if key.startswith("two") else (size, "qubit")
        value = values.get(key, default)
        entries = value if isinstance(value, list) else [value] * count
        if len(entries) != count:
            raise InputError(
                f"{path}: {key} lists {len(entries)} values. Give one number, or one for each "
                f"{unit} ({count})."
            )
        low, high = _RANGES[key]
        for entry in entries:
            if type(entry) not in (int, float) or not low <= entry <= high:
                hint = ", without quotes or a unit" * isinstance(entry, str)
                raise InputError(
                    f"{path}: {key} is {entry!r}. It must be a number from {low:g} to {high:g}"
                    f"{hint}."
                )
        return entries

    qubits = []
    for t1, t2, up, down in zip(
        column("relaxation.t1_us", inf),
        column("relaxation.t2_us", inf),
        column("readout.p1_given_0"),
        column("readout.p0_given_1"),
        strict=True,
    ):
        if 2 * t1 < t2 < inf:
            raise InputError(f"{path}: t2_us is {t2} and t1_us is {t1}. T2 cannot exceed 2·T1.")
        qubits.append(QubitNoise(_seconds(t1), _seconds(min(t2, 2 * t1)), up, down))
    if any(qubit.t2 for qubit in qubits) and not any(key.endswith("_ns") for key in values):
        raise InputError(f"{path}: relaxation has no effect unless the gates have a duration_ns.")

    gates = [GateNoise("rz", (qubit,), 0.0, 0.0) for qubit in range(size)]
    singles = [(qubit,) for qubit in range(size)]
    for table, places in (("one_qubit_gate", singles), ("two_qubit_gate", pairs)):
        figures = zip(places, column(f"{table}.error"), column(f"{table}.duration_ns"), strict=True)
        for place, error, nanoseconds in figures:
            kinds = (
                [("sx", place), ("x", place)]
                if len(place) == 1
                else [("cz", place), ("cz", place[::-1])]
            )
            gates += [GateNoise(*kind, error, round(nanoseconds) * 1e-9) for kind in kinds]
    return Calibration(str(values.get("source", path.name)), 1e-9, tuple(qubits), tuple(gates))


def _read_keys(path: Path) -> dict[str, Any]:
    text = read_text(path, limit=MAX_BYTES)
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    values: dict[str, Any] = {}
    for name, entry in content.items():
        is_table = isinstance(entry, dict)
        values |= {f"{name}.{key}": v for key, v in entry.items()} if is_table else {name: entry}
    if not values:
        raise InputError(f"{path} sets nothing. For a simulator without noise, use aer_ideal.")
    for key in values:
        if key not in _KEYS:
            hint = suggestion(key, _KEYS) or f" The keys are: {', '.join(_KEYS)}."
            raise InputError(f"{path} has an unknown key {key!r}.{hint}")
    return values


def _couplers(path: Path, coupling: Any, size: int) -> list[tuple[int, ...]]:
    require_at_most(size, MAX_QUBITS, f"qubits in {path}", "Describe fewer.")
    if coupling == "line":
        return list(pairwise(range(size)))
    if coupling == "all":
        return list(combinations(range(size), 2))

    def is_pair(entry: Any) -> bool:
        whole = isinstance(entry, list) and all(type(q) is int and q >= 0 for q in entry)
        return whole and len(entry) == len(set(entry)) == 2

    if not (isinstance(coupling, list) and coupling and all(map(is_pair, coupling))):
        raise InputError(
            f'{path}: coupling is {coupling!r}. Use "line", "all", or pairs like [[0, 1], [1, 2]].'
        )
    if len(set(map(frozenset, coupling))) < len(coupling):
        raise InputError(
            f"{path}: coupling lists a pair twice. A coupler works both ways; keep one."
        )
    return [tuple(pair) for pair in coupling]


def _seconds(microseconds: float) -> float | None:
    return None if microseconds == inf else microseconds * 1e-6
