"""Run a plan into its folder, saving as it goes and picking up where it was interrupted."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from qwitlab.formats.counts import encode_counts
from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_alpha, checked_seed
from qwitlab.model.plan import Plan
from qwitlab.model.progress import track
from qwitlab.results.measurement import Measurement
from qwitlab.store.folder import RunFolder, default_path, unfinished_seed, writing
from qwitlab.workflows.analysis import conclude
from qwitlab.workflows.batches import Batch, Outcome
from qwitlab.workflows.planning import Planner

_LOG = logging.getLogger("qwitlab")


@dataclass(frozen=True)
class RunOptions:
    """The options that every run takes. Make it first, so that bad ones cost no time."""

    alpha: float
    seed: int
    out: Path | None
    save: bool

    @classmethod
    def checked(
        cls, alpha: float, seed: int | None, out: str | PathLike[str] | None, save: bool
    ) -> "RunOptions":
        """Validate the options. Without a seed, an interrupted run in ``out`` supplies its own."""
        if out is not None and not save:
            raise InputError("out names a run folder, but save=False writes none. Drop one.")
        path = None if out is None else Path(out)
        earlier = None if path is None else unfinished_seed(path)
        return cls(
            checked_alpha(alpha), checked_seed(earlier if seed is None else seed), path, save
        )


def run(planner: Planner, kind: str, options: RunOptions) -> Measurement:
    """Take every shot of the plan, and analyse them."""
    plan, folder = planner.plan(kind, options.seed), None
    with ExitStack() as stack:
        if options.save:
            path = options.out or default_path(plan)
            folder, plan = stack.enter_context(writing(path, plan, planner.placements))
        try:
            outcomes = _take_shots(plan, planner, folder)
        except BaseException:
            if folder:
                _LOG.warning("Finished jobs are kept. To go on, repeat with --out %s", folder.path)
            raise
        result = conclude(plan, outcomes, plan.alpha, folder.path if folder else None)
        if folder:
            counts = encode_counts(plan.procedures[0].scheme.settings, outcomes[0].tally)
            folder.add_json("counts.json", counts)
            folder.add_json("result.json", result.to_dict())
    return result


def _take_shots(plan: Plan, planner: Planner, folder: RunFolder | None) -> list[Outcome]:
    outcomes = []
    for index in track(range(len(plan.batches)), "Running batches"):
        batch = Batch.of(plan, index)
        rows, jobs = folder.read_batch(index) if folder else (None, [])
        if rows is None:
            rows = batch.draw()
            if folder:
                folder.add_rows(index, rows)
        for job in batch.run(planner.device, planner.placements, rows, list(jobs)):
            if folder:
                folder.add_job(index, job)
            jobs.append(job)
        outcomes += batch.outcomes(rows, jobs)
    return outcomes
