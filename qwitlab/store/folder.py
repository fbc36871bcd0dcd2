"""The run folder. docs/formats.md describes its files."""

import hashlib
import json
import re
import secrets
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from qiskit import qasm3

from qwitlab.catalog.witnesses import from_draft
from qwitlab.circuits.placement import Placement
from qwitlab.formats.files import read_json, require_version, well_formed, write_atomically
from qwitlab.formats.witness_json import dump_witness, read_witness_json
from qwitlab.model.errors import InputError, QwitlabError
from qwitlab.model.plan import Counts
from qwitlab.model.run import Experiment
from qwitlab.store.records import (
    decode_counts,
    decode_plan,
    decode_provenance,
    encode_counts,
    encode_plan,
)

FORMAT = "qwitlab-run"
VERSION = 1


def require_unused(folder: Path) -> None:
    """Refuse a folder that already holds anything."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise _taken(folder)


def default_folder(experiment: Experiment) -> Path:
    """Return a fresh name under ``runs/``, which sorts by time."""
    provenance = experiment.provenance
    stamp = re.sub(r"\D", "", provenance.created)
    words = [stamp[:8], stamp[8:14], experiment.witness.name, provenance.backend.name]
    name = "-".join(re.sub(r"\W", "_", word, flags=re.ASCII)[:40] for word in words)
    return Path("runs") / f"{name}-{secrets.token_hex(2)}"


class RunWriter:
    """Creates a run folder with its plan, then adds each job's counts as a file of its own."""

    def __init__(self, folder: Path, experiment: Experiment, placement: Placement) -> None:
        self.folder, self._jobs = folder, 0
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Of two runs aimed at one folder, only one can create this.
            (folder / "counts").mkdir()
            (folder / "circuits").mkdir()
        except FileExistsError:
            raise _taken(folder) from None
        except OSError as error:
            raise QwitlabError(
                f"cannot create the run folder {folder}: {error.strerror}. Name another with --out."
            ) from error
        for name in ("state", "white_noise")[: 1 + experiment.plan.rows.white.any()]:
            program = qasm3.dumps(placement.circuit(white=name == "white_noise"))
            write_atomically(folder / "circuits" / f"{name}.qasm", program)
        witness = dump_witness(experiment.witness)
        write_atomically(folder / "witness.json", witness)
        content = {
            "format": FORMAT,
            "version": VERSION,
            "witness": experiment.witness.name,
            "alpha": experiment.alpha,
            "provenance": asdict(experiment.provenance),
            "plan": encode_plan(experiment.plan),
        }
        self._digest = _digest(json.loads(witness), content)
        write_atomically(folder / "plan.json", json.dumps(content | {"sha256": self._digest}))

    def add_counts(self, counts: Counts) -> None:
        """Save one job's counts."""
        self._jobs += 1
        content = {"job": counts.job, "counts": encode_counts(counts)}
        content["sha256"] = _digest(self._digest, content)
        write_atomically(self.folder / "counts" / f"{self._jobs:04}.json", json.dumps(content))

    def add_result(self, result: dict[str, Any]) -> None:
        """Save the result, for people and other programs. Analysis never reads it."""
        write_atomically(self.folder / "result.json", json.dumps(result, indent=1) + "\n")


def read_run(folder: Path) -> tuple[Experiment, Counts]:
    """Read a finished run, re-checking its witness's certificate.

    Raises:
        InputError: If it is not a run, was changed, or lacks or repeats some counts.
    """
    plan_path, witness_path = folder / "plan.json", folder / "witness.json"
    if not plan_path.is_file():
        problem = "has no plan.json" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {problem}. Give a run folder made by `qwitlab measure`.")
    content = read_json(plan_path)
    with well_formed(plan_path, "run plan"):
        require_version(plan_path, content["version"], VERSION)
        digest = content.pop("sha256")
        if digest != _digest(read_json(witness_path), content):
            raise _changed(f"{plan_path} or {witness_path}")
        plan = decode_plan(content["plan"])
        witness = from_draft(read_witness_json(witness_path), content["witness"])
        provenance = decode_provenance(content["provenance"])
        experiment = Experiment(witness, plan, content["alpha"], provenance)

    batches = []
    for path in sorted((folder / "counts").glob("[!.]*.json")):
        content = read_json(path)
        with well_formed(path, "counts file"):
            if content.pop("sha256") != _digest(digest, content):
                raise _changed(str(path))
            counts = decode_counts(content["counts"], plan.scheme.num_qubits)
            batches.append(replace(counts, job=content["job"]))
    taken = sum(np.bincount(batch.row, batch.count, len(plan.rows)) for batch in batches)
    if np.any(taken > plan.rows.shots):
        raise InputError(f"{folder / 'counts'} holds some shots twice. Remove the copied file.")
    if np.any(taken < plan.rows.shots):
        raise InputError(
            f"{folder} is unfinished: it has {int(np.sum(taken)):,} of the "
            f"{plan.rows.shots.sum():,} planned shots, and a verdict needs them all."
        )
    return experiment, Counts.join(batches)


def _digest(*contents: Any) -> str:
    """Hash content rather than bytes, so that reformatting a file or its line ends is harmless."""
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def _taken(folder: Path) -> InputError:
    return InputError(
        f"{folder} is in use, and a run never overwrites. Name a new folder with --out."
    )


def _changed(what: str) -> InputError:
    return InputError(
        f"{what} does not match its checksum: it was changed, or belongs to another run. Restore "
        "the original."
    )
