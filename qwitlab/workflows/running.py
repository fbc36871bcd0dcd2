"""Run a plan into its folder, saving as it goes and picking up where it was interrupted."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeVar, cast

from qwitlab.backends.device import Device
from qwitlab.backends.simulator import Simulator
from qwitlab.circuits.placement import Placement
from qwitlab.formats.counts import encode_counts
from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_alpha, checked_count, checked_seed
from qwitlab.model.plan import Plan
from qwitlab.model.progress import track
from qwitlab.model.shots import Job, Rows
from qwitlab.store.folder import RunFolder, default_path, unfinished_seed, writing
from qwitlab.workflows.batches import Batch, Reading
from qwitlab.workflows.conclusions import Result, conclude
from qwitlab.workflows.planning import Planner
from qwitlab.workflows.workers import worker_pool

_LOG = logging.getLogger("qwitlab")
_WORTH_WORKERS = 1e6
"""About how many outcomes take as long to sample as starting processes does."""

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class RunOptions:
    """The options that every run takes. Make it first, so that bad ones cost no time."""

    alpha: float
    seed: int
    out: Path | None
    save: bool
    workers: int | None
    scheduler: str | None

    @classmethod
    def checked(
        cls,
        alpha: float,
        seed: int | None,
        out: str | PathLike[str] | None,
        save: bool,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> "RunOptions":
        """Validate the options. Without a seed, an interrupted run in ``out`` supplies its own."""
        if out is not None and not save:
            raise InputError("out names a run folder, but save=False writes none. Drop one.")
        path = None if out is None else Path(out)
        earlier = None if path is None else unfinished_seed(path)
        seed = checked_seed(earlier if seed is None else seed)
        workers = None if workers is None else checked_count(workers, "workers")
        return cls(checked_alpha(alpha), seed, path, save, workers, scheduler)


def run(planner: Planner, options: RunOptions, result_type: type[R]) -> R:
    """Take every shot of the plan, and analyse them."""
    plan, folder = planner.plan(options.seed), None
    with ExitStack() as stack:
        # Only a simulator's batches may run twice for free, or side by side.
        chosen = options.scheduler is not None or options.workers is not None
        parallel = isinstance(planner.device, Simulator) and (chosen or _is_long(plan))
        if parallel:
            stack.enter_context(worker_pool(options.workers, options.scheduler))
        if options.save:
            path = options.out or default_path(plan)
            folder, plan = stack.enter_context(writing(path, plan, planner.placements))
            if options.out is None and _is_long(plan):
                _LOG.warning("Saving to %s. If interrupted, repeat with that as --out.", path)
        try:
            batches = (_side_by_side if parallel else _in_turn)(plan, planner, folder)
            progress = track(batches, "Running batches", total=len(plan.batches))
            readings = [reading for batch in progress for reading in batch]
        except BaseException:
            if folder:
                _LOG.warning("Finished jobs are kept. To go on, repeat with --out %s", folder.path)
            raise
        return cast(R, finish(plan, readings, folder))


def finish(plan: Plan, readings: Sequence[Reading], folder: RunFolder | None) -> Result:
    """Conclude, and add the files for people that mark a run as finished."""
    result = conclude(plan, readings, plan.alpha, folder.path if folder else None)
    if folder:
        if plan.trials[0].role == "target" and (target := readings[0].outcome):
            settings = plan.procedures[0].scheme.settings
            folder.add_json("counts.json", encode_counts(settings, target.tally))
        folder.add_json("result.json", result.to_dict())
    return result


def _is_long(plan: Plan) -> bool:
    procedures = (plan.procedures[trial.procedure] for trial in plan.trials)
    work = sum(len(p.sizes) * 4.0**p.scheme.num_qubits for p in procedures)
    return len(plan.batches) > 2 and work > _WORTH_WORKERS


def _in_turn(plan: Plan, planner: Planner, folder: RunFolder | None) -> Iterator[list[Reading]]:
    """Save a batch's rows before it runs, and each job as it ends."""
    for index in range(len(plan.batches)):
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
        yield batch.read(rows, jobs)


def _side_by_side(
    plan: Plan, planner: Planner, folder: RunFolder | None
) -> Iterator[list[Reading]]:
    """Simulate on the workers. Only this process writes, so they need not share its disk."""
    from joblib import Parallel, delayed

    saved = [bool(folder and folder.has_jobs(index)) for index in range(len(plan.batches))]
    batches = [Batch.of(plan, index) for index in range(len(plan.batches))]
    fresh = Parallel(return_as="generator", batch_size=1)(
        delayed(_simulate)(batch, planner.device, planner.placements)
        for batch in batches
        if not saved[batch.index]
    )
    for batch in batches:
        if folder and saved[batch.index]:
            rows, jobs = folder.read_batch(batch.index)
            yield batch.read(rows or batch.draw(), jobs)
            continue
        rows, (job,), readings = next(fresh)
        if folder:
            folder.add_rows(batch.index, rows)
            folder.add_job(batch.index, job)
        yield readings


def _simulate(
    batch: Batch, device: Device, placements: Sequence[Placement]
) -> tuple[Rows, list[Job], list[Reading]]:
    rows = batch.draw()
    jobs = list(batch.run(device, placements, rows, []))
    return rows, jobs, batch.read(rows, jobs)
