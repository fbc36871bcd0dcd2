"""``qwitlab analyse``: from saved counts to a verdict."""

from os import PathLike
from pathlib import Path

from qwitlab.model.plan import Counts
from qwitlab.model.run import Experiment
from qwitlab.results.measurement import Measurement
from qwitlab.stats.estimate import estimate, score_counts
from qwitlab.store.folder import read_run
from qwitlab.workflows.options import checked_alpha


def analyse(run: str | PathLike[str], *, alpha: float | None = None) -> Measurement:
    """Repeat a run's analysis from its raw counts, without a backend or a solver.

    Args:
        run: The run folder.
        alpha: The significance level, if not the run's own. The p-values do not depend on it.

    Raises:
        InputError: If the folder is not a whole, unchanged run.
    """
    experiment, counts = read_run(Path(run))
    level = experiment.alpha if alpha is None else checked_alpha(alpha)
    return conclude(experiment, counts, level, Path(run))


def conclude(experiment: Experiment, counts: Counts, alpha: float, run: Path | None) -> Measurement:
    """Analyse an experiment's counts. Fresh and saved runs both come through here."""
    plan, witness = experiment.plan, experiment.witness
    found = estimate(plan.scheme, plan.strategy, score_counts(plan, counts), witness.bounds, alpha)
    return Measurement(
        **vars(found),
        witness=witness.name,
        shots=int(counts.count.sum()),
        num_settings=len(plan.scheme.scores),
        provenance=experiment.provenance,
        run=run,
    )
