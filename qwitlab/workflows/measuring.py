"""``qwitlab measure``: prepare a state, measure a witness, and give a verdict."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import numpy as np

from qwitlab.backends.resolve import BackendLike, load_backend
from qwitlab.catalog.states import StateLike, load_state
from qwitlab.catalog.witnesses import WitnessLike, load_witness
from qwitlab.circuits.placement import place
from qwitlab.model.defaults import ALPHA, BACKEND, SHOTS
from qwitlab.model.errors import InputError, QwitlabError
from qwitlab.model.plan import Counts
from qwitlab.model.run import Experiment, Provenance
from qwitlab.results.measurement import Measurement
from qwitlab.schemes.rows import require_enough
from qwitlab.store.folder import RunWriter, default_folder, require_unused
from qwitlab.workflows.analysis import conclude
from qwitlab.workflows.options import checked_alpha, checked_noise, checked_seed, checked_shots
from qwitlab.workflows.planning import make_plan

_PACKAGES = ("qwitlab", "qiskit", "qiskit-aer", "numpy")


def measure(
    witness: WitnessLike,
    backend: BackendLike = BACKEND,
    *,
    state: StateLike | None = None,
    target: StateLike | None = None,
    white_noise: float = 0.0,
    shots: int = SHOTS,
    alpha: float = ALPHA,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    save: bool = True,
) -> Measurement:
    """Measure a witness on a state, and judge ⟨W⟩ against the witness's proven bounds.

    Args:
        witness: A name from ``qwitlab list``, a JSON or CSV file, or a ``SparsePauliOp``.
        backend: ``aer_ideal``, ``aer_noisy``, ``fake_NAME``, a TOML profile or a ``BackendV2``.
        state: What to prepare: a name, an OpenQASM file or a circuit. By default, the target.
        target: The target of a witness that has none.
        white_noise: The chance that a shot uses a random basis state instead.
        shots: In total, over all settings.
        alpha: The accepted chance of a false verdict.
        seed: Makes the run repeat exactly. By default one is drawn and recorded.
        out: The run folder, which must be new or empty. By default, a new one under ``runs/``.
        save: Pass False to write no run folder.

    Raises:
        InputError: If an argument cannot be used. No shot has been taken then.
        QwitlabError: If a job fails or the folder cannot be written.

    >>> result = measure("w4_28", "aer_noisy", seed=7, save=False)
    >>> print(result.verdict, round(result.bound, 3))
    genuine -0.608
    """
    shots, alpha, seed = checked_shots(shots), checked_alpha(alpha), checked_seed(seed)
    white_noise = checked_noise(white_noise)
    if out is not None:
        if not save:
            raise InputError("out names a run folder, but save=False writes none. Drop one.")
        require_unused(Path(out))
    proven = load_witness(witness, target=target)
    require_enough(shots, proven.num_settings)
    prepared = proven.target if state is None else load_state(state, num_qubits=proven.num_qubits)
    if prepared is None:
        raise InputError(
            f"{proven.name} names no target, so there is no state to prepare. Give --state or "
            f"--target, such as --state ghz{proven.num_qubits}."
        )

    device = load_backend(backend, proven.num_qubits)
    placement = place(prepared.circuit, device.target, idle_delays=device.idle_delays)
    planning_rng, device_rng = np.random.default_rng(seed).spawn(2)
    plan = make_plan(
        proven,
        prepared,
        shots=shots,
        white_noise=white_noise,
        success=placement.success,
        max_rows=device.max_rows(placement),
        rng=planning_rng,
    )
    provenance = Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        state=prepared.name,
        white_noise=white_noise,
        seed=seed,
        layout=placement.layout,
        qubits=placement.qubits,
        two_qubit_gates=placement.two_qubit_gates,
        backend=device.record(placement),
        versions={"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
    )
    experiment = Experiment(proven, plan, alpha, provenance)

    folder = (default_folder(experiment) if out is None else Path(out)) if save else None
    writer = folder and RunWriter(folder, experiment, placement)
    batches = []
    for batch in device.run(plan, placement, device_rng):
        if writer:
            writer.add_counts(batch)
        batches.append(batch)
    counts = Counts.join(batches)
    if not np.array_equal(np.bincount(counts.row, counts.count, len(plan.rows)), plan.rows.shots):
        raise QwitlabError(
            f"{provenance.backend.name} returned {counts.count.sum():,} shots that do not match "
            f"the {shots:,} planned, so the planned test does not apply."
        )
    result = conclude(experiment, counts, alpha, folder)
    if writer:
        writer.add_result(result.to_dict())
    return result
