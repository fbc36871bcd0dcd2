"""Run a plan's rows as bound circuits, through a backend's ``run`` method."""

from collections.abc import Iterator, Sequence

import numpy as np
from qiskit import QuantumCircuit
from qiskit.exceptions import QiskitError
from qiskit.providers import BackendV2

from qwitlab.circuits.placement import measurement_angles
from qwitlab.model.errors import QwitlabError
from qwitlab.model.order import Array, strings_to_bits
from qwitlab.model.plan import Counts, Plan
from qwitlab.model.progress import track

MAX_CIRCUITS = 4096
"""How many different circuits one state may take on this path."""

_CIRCUITS_PER_JOB = 256
_SEED_STRIDE = 2113
"""Aer seeds a job's circuits this far apart and each shot one further, so longer runs overlap."""


def is_simulator(backend: BackendV2) -> bool:
    """Tell whether a backend takes a seed, as only simulators do."""
    return hasattr(backend.options, "seed_simulator")


def run_rows(
    backend: BackendV2, templates: Sequence[QuantumCircuit], plan: Plan, rng: np.random.Generator
) -> Iterator[Counts]:
    """Yield each job's counts.

    Args:
        backend: Runs the circuits.
        templates: The parameterised circuits for the prepared state and for white noise.
        plan: What to run.
        rng: Shuffles the rows, and seeds a simulator afresh for each job.
    """
    rows = plan.rows
    angles = measurement_angles(rows.directions(plan.scheme.settings))
    for job_rows in track(_group(backend, rows.shots, rng), "Running jobs"):
        circuits = [templates[int(rows.white[r])].assign_parameters(angles[r]) for r in job_rows]
        options = {"shots": int(rows.shots[job_rows[0]])}
        if is_simulator(backend):
            options["seed_simulator"] = int(rng.integers(2**62))
        try:
            job = backend.run(circuits, **options)
            result = job.result()
            tallies = [result.get_counts(index) for index in range(len(circuits))]
        except (QiskitError, OSError) as error:
            raise QwitlabError(f"a job on {backend.name} failed: {error}") from error
        n = plan.scheme.num_qubits
        yield Counts(
            np.repeat(job_rows, [len(tally) for tally in tallies]),
            strings_to_bits([outcome.zfill(n) for tally in tallies for outcome in tally], n),
            np.array([count for tally in tallies for count in tally.values()]),
            None if is_simulator(backend) else job.job_id(),
        )


def _group(backend: BackendV2, shots: Array, rng: np.random.Generator) -> list[Array]:
    """Gather rows into jobs, in random order. A job has one shot count."""
    order, jobs = rng.permutation(len(shots)), []
    for count in np.unique(shots):
        size = min(backend.max_circuits or _CIRCUITS_PER_JOB, _CIRCUITS_PER_JOB)
        if is_simulator(backend) and count > _SEED_STRIDE:
            size = 1
        same = order[shots[order] == count]
        jobs += np.split(same, range(size, len(same), size))
    return [jobs[index] for index in rng.permutation(len(jobs))]
