"""``qwitlab analyse``: from saved counts to a verdict."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_alpha
from qwitlab.model.plan import Plan
from qwitlab.model.shots import shots_taken
from qwitlab.results.measurement import Measurement
from qwitlab.store.folder import read_run
from qwitlab.workflows.advice import better_witness
from qwitlab.workflows.batches import Batch, Outcome


def analyse(run: str | PathLike[str], *, alpha: float | None = None) -> Measurement:
    """Repeat a run's analysis from its raw counts, without a backend or a solver.

    Args:
        run: The run folder.
        alpha: The significance level, if not the run's own. The p-values do not depend on it.

    Raises:
        InputError: If the folder is not a whole, unchanged run.
    """
    level = None if alpha is None else checked_alpha(alpha)
    folder, plan = read_run(Path(run))
    outcomes, taken = [], 0
    for index in range(len(plan.batches)):
        rows, jobs = folder.read_batch(index)
        if rows is not None:
            taken += (own := int(shots_taken(rows, jobs).sum()))
            if own == rows.shots.sum():
                outcomes += Batch.of(plan, index).outcomes(rows, jobs)
    if len(outcomes) < len(plan.trials):
        planned = sum(plan.procedures[trial.procedure].shots for trial in plan.trials)
        raise InputError(
            f"{folder.path} is unfinished: it has {taken:,} of the {planned:,} planned shots, and "
            f"a verdict needs them all. To go on, repeat its command with --out {folder.path}"
        )
    return conclude(plan, outcomes, level or plan.alpha, folder.path)


def conclude(
    plan: Plan, outcomes: Sequence[Outcome], alpha: float, run: Path | None
) -> Measurement:
    """Turn a plan's outcomes into its result. Fresh and saved runs both come through here."""
    trial, outcome = plan.trials[0], outcomes[0]
    procedure = plan.procedures[trial.procedure]
    return Measurement(
        **vars(outcome.evidence.estimate(procedure.witness.bounds, alpha)),
        witness=procedure.witness.name,
        state=trial.name,
        white_noise=trial.white_noise,
        shots=procedure.shots,
        num_settings=len(procedure.sizes),
        circuit=plan.circuits[trial.components[0].circuit],
        provenance=plan.provenance,
        advice=better_witness(procedure.witness),
        run=run,
    )
