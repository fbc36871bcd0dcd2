"""Plans and counts as JSON."""

from dataclasses import asdict
from typing import Any

import numpy as np

from qwitlab.formats.scheme_json import decode_scheme, encode_scheme
from qwitlab.model.calibration import BackendRecord, Calibration, GateNoise, QubitNoise
from qwitlab.model.order import bits_to_strings, strings_to_bits
from qwitlab.model.plan import Counts, Plan, Rows, Strategy
from qwitlab.model.run import Provenance


def encode_plan(plan: Plan) -> dict[str, Any]:
    """Return a plan as plain data, with one list for each property of the rows."""
    rows = plan.rows
    basis_states = zip(bits_to_strings(rows.basis_state), rows.white, strict=True)
    return {
        "scheme": encode_scheme(plan.scheme),
        "strategy": asdict(plan.strategy) | {"centres": plan.strategy.centres.tolist()},
        "rows": {
            "blocked": rows.blocked,
            "setting": rows.setting.tolist(),
            "flips": bits_to_strings(rows.flips),
            "basis_state": [bits if white else None for bits, white in basis_states],
            "shots": rows.shots.tolist(),
        },
    }


def decode_plan(content: Any) -> Plan:
    """Invert :func:`encode_plan`."""
    scheme, rows, strategy = decode_scheme(content["scheme"]), content["rows"], content["strategy"]
    n = scheme.num_qubits
    return Plan(
        scheme,
        Rows(
            setting=np.array(rows["setting"]),
            flips=strings_to_bits(rows["flips"], n),
            white=np.array([bits is not None for bits in rows["basis_state"]]),
            basis_state=strings_to_bits([bits or "0" * n for bits in rows["basis_state"]], n),
            shots=np.array(rows["shots"]),
            blocked=rows["blocked"],
        ),
        Strategy(np.array(strategy["centres"]), strategy["stake"], strategy["spread"]),
    )


def decode_provenance(content: Any) -> Provenance:
    """Invert ``dataclasses.asdict`` on a provenance."""
    noise = content["backend"]["calibration"]
    qubits = tuple(QubitNoise(**qubit) for qubit in noise["qubits"])
    gates = tuple(GateNoise(**gate | {"qubits": tuple(gate["qubits"])}) for gate in noise["gates"])
    calibration = Calibration(noise["source"], noise["dt"], qubits, gates)
    backend = BackendRecord(**content["backend"] | {"calibration": calibration})
    places = {key: tuple(content[key]) for key in ("layout", "qubits")}
    return Provenance(**content | places | {"backend": backend})


def encode_counts(counts: Counts) -> dict[str, dict[str, int]]:
    """Return, for each row that ran, its bit strings and their counts."""
    content: dict[str, dict[str, int]] = {}
    outcomes = bits_to_strings(counts.bits)
    for row, outcome, count in zip(
        counts.row.tolist(), outcomes, counts.count.tolist(), strict=True
    ):
        content.setdefault(str(row), {})[outcome] = count
    return content


def decode_counts(content: Any, num_qubits: int) -> Counts:
    """Invert :func:`encode_counts`."""
    tallies = content.values()
    return Counts(
        np.repeat([int(row) for row in content], [len(tally) for tally in tallies]),
        strings_to_bits([outcome for tally in tallies for outcome in tally], num_qubits),
        np.array([count for tally in tallies for count in tally.values()]),
    )
