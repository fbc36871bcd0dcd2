"""``qwitlab analyse``: from saved counts to a verdict."""

from os import PathLike
from pathlib import Path

from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_alpha
from qwitlab.model.shots import shots_taken
from qwitlab.store.folder import read_run
from qwitlab.workflows.batches import Batch
from qwitlab.workflows.conclusions import Result, conclude


def analyse_run(
    run: str | PathLike[str], *, alpha: float | None = None, mitigate: bool = False
) -> Result:
    """Repeat a run's analysis from its raw counts, without a backend or a solver.

    Args:
        run: The run folder.
        mitigate: Unused.
        alpha: The significance level, if not the run's own. The p-values do not depend on it.

    Raises:
        InputError: If the folder is not a whole, unchanged run.
    """
    level = None if alpha is None else checked_alpha(alpha)
    folder, plan = read_run(Path(run))
    readings, taken = [], 0
    for index in range(len(plan.batches)):
        rows, jobs = folder.read_batch(index)
        if rows is not None:
            taken += (own := int(shots_taken(rows, jobs).sum()))
            if own == rows.shots.sum():
                readings += Batch.of(plan, index).read(rows, jobs)
    if len(readings) < len(plan.trials):
        planned = sum(plan.procedures[trial.procedure].shots for trial in plan.trials)
        raise InputError(
            f"{folder.path} is unfinished: it has {taken:,} of the {planned:,} planned shots, and "
            f"a verdict needs them all. To go on, repeat its command with --out {folder.path}"
        )
    return conclude(plan, readings, level or plan.alpha, folder.path)
