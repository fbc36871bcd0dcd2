"""Plans as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from qwitlab.formats.scheme_json import decode_scheme, encode_scheme
from qwitlab.model.calibration import BackendRecord, Calibration, GateNoise, NoiseScale, QubitNoise
from qwitlab.model.hardware import Order
from qwitlab.model.plan import (
    CircuitRecord,
    Component,
    Plan,
    Procedure,
    Provenance,
    Strategy,
    Trial,
)
from qwitlab.model.witness import Witness


def plan_witnesses(plan: Plan) -> list[Witness]:
    """List the plan's witnesses, each once."""
    return list(dict.fromkeys(procedure.witness for procedure in plan.procedures))


def encode_plan(plan: Plan) -> dict[str, Any]:
    """Return a plan as plain data. Its witnesses are only named, and go in files of their own."""
    witnesses = plan_witnesses(plan)
    return {
        "kind": plan.kind,
        "alpha": plan.alpha,
        "provenance": asdict(plan.provenance),
        "order": plan.order and vars(plan.order),
        "witnesses": [witness.name for witness in witnesses],
        "procedures": [
            {
                "witness": witnesses.index(procedure.witness),
                "scheme": encode_scheme(procedure.scheme),
                "sizes": procedure.sizes.tolist(),
                "shots": procedure.shots,
                "shuffled": procedure.shuffled,
                "checks": procedure.checks,
                "strategy": vars(procedure.strategy)
                | {"centres": procedure.strategy.centres.tolist()},
            }
            for procedure in plan.procedures
        ],
        "circuits": [vars(circuit) for circuit in plan.circuits],
        "trials": [
            vars(trial)
            | {"components": [vars(component) for component in trial.components]}
            | {"noise_scale": trial.noise_scale and vars(trial.noise_scale)}
            for trial in plan.trials
        ],
        "batches": [[batch.start, batch.stop] for batch in plan.batches],
    }


def decode_plan(content: Any, witnesses: Sequence[Witness]) -> Plan:
    """Invert :func:`encode_plan`."""
    procedures = tuple(
        Procedure(
            witnesses[entry["witness"]],
            decode_scheme(entry["scheme"]),
            np.array(entry["sizes"]),
            entry["shots"],
            Strategy(**entry["strategy"] | {"centres": np.array(entry["strategy"]["centres"])}),
            entry["shuffled"],
            entry["checks"],
        )
        for entry in content["procedures"]
    )
    trials = tuple(map(_decode_trial, content["trials"]))
    made, noise = content["provenance"], content["provenance"]["backend"]["calibration"]
    qubits = tuple(QubitNoise(**qubit) for qubit in noise["qubits"])
    gates = tuple(GateNoise(**_tuples(gate)) for gate in noise["gates"])
    calibration = Calibration(noise["source"], noise["dt"], qubits, gates)
    backend = BackendRecord(**_tuples(made["backend"] | {"calibration": calibration}))
    return Plan(
        content["kind"],
        content["alpha"],
        procedures,
        tuple(CircuitRecord(**_tuples(entry)) for entry in content["circuits"]),
        trials,
        tuple(range(*ends) for ends in content["batches"]),
        Provenance(**made | {"backend": backend}),
        content["order"] and Order(**_tuples(content["order"])),
    )


def _decode_trial(entry: Any) -> Trial:
    components = tuple(Component(**_tuples(component)) for component in entry["components"])
    scale = entry["noise_scale"] and NoiseScale(**entry["noise_scale"])
    return Trial(**entry | {"components": components, "noise_scale": scale})


def _tuples(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()}
