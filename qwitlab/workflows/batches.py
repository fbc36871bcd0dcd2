"""One batch of trials: draw its rows, take its shots, and score them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from qwitlab.backends.device import Device, Workload
from qwitlab.circuits.placement import Placement, measurement_angles
from qwitlab.model.errors import QwitlabError
from qwitlab.model.order import Array
from qwitlab.model.plan import Component, Plan, Procedure, Trial
from qwitlab.model.shots import Counts, Job, Rows, Scores, Tally, shots_taken
from qwitlab.results.verification import CONTROLS
from qwitlab.schemes.rows import draw_rows
from qwitlab.stats.estimate import Evidence
from qwitlab.stats.scoring import merge, score_counts, undo_flips

_ROWS, _SHOTS = 1, 2
"""Keys of a batch's two random streams."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """One trial's data: its observations, their evidence on ⟨W⟩, and its counts by setting."""

    scores: Scores
    evidence: Evidence
    tally: Tally


@dataclass(frozen=True, eq=False)
class Reading:
    """One trial in a few numbers. A control keeps no more, so that memory stays small."""

    value: float
    std_error: float
    p_value: float
    separable_p_value: float
    nominal_p_value: float
    outcome: Outcome | None


@dataclass(frozen=True, eq=False)
class Batch:
    """A range of a plan's trials, with all that is needed to run it in another process."""

    index: int
    seed: int
    trials: dict[int, tuple[Trial, Procedure]]

    @classmethod
    def of(cls, plan: Plan, index: int) -> "Batch":
        """Cut a batch out of its plan."""
        chosen = {k: plan.trials[k] for k in plan.batches[index]}
        trials = {k: (trial, plan.procedures[trial.procedure]) for k, trial in chosen.items()}
        return cls(index, plan.provenance.seed, trials)

    def draw(self) -> Rows:
        """Choose its circuits."""
        rng = self._rng(_ROWS)
        return Rows.join([draw_rows(p, trial, k, rng) for k, (trial, p) in self.trials.items()])

    def run(
        self, device: Device, placements: Sequence[Placement], rows: Rows, done: Sequence[Job]
    ) -> Iterator[Job]:
        """Yield the jobs that are still missing, each as it ends."""
        finished = shots_taken(rows, done) > 0
        if finished.all():
            return
        states: list[Component] = []
        state, directions = [], []
        for (trial, procedure), span in zip(self.trials.values(), self._spans(rows), strict=True):
            own = rows[span]
            state.append(len(states) + own.component)
            directions.append(own.directions(procedure.scheme.settings))
            states += trial.components
        angles = measurement_angles(np.concatenate(directions))
        workload = Workload(
            placements,
            states,
            np.concatenate(state),
            angles,
            rows.shots,
            finished,
            trial.noise_scale,
        )
        yield from device.run(workload, self._rng(_SHOTS))

    def read(self, rows: Rows, jobs: Sequence[Job]) -> list[Reading]:
        """Score each trial."""
        if not np.array_equal(taken := shots_taken(rows, jobs), rows.shots):
            raise QwitlabError(
                f"the backend returned {int(taken.sum()):,} shots that do not match the "
                f"{rows.shots.sum():,} planned, so the planned test does not apply."
            )
        counts = Counts.join([job.counts for job in jobs])
        # The order in which jobs ended must not show in the last digit of a sum.
        counts = counts[np.argsort(counts.row, kind="stable")]
        readings = []
        for (trial, procedure), span in zip(self.trials.values(), self._spans(rows), strict=True):
            own = counts[slice(*np.searchsorted(counts.row, [span.start, span.stop]))]
            own = Counts(own.row - span.start, own.bits, own.count)
            scores = score_counts(procedure, rows[span], own)
            evidence = Evidence(procedure.scheme, procedure.strategy, scores)
            outcome = None
            if trial.role not in CONTROLS:
                outcome = Outcome(scores, evidence, merge(undo_flips(rows[span], own)))
            bounds = procedure.witness.bounds
            to_biseparable, to_separable, to_zero = map(
                evidence.p_value, (bounds.biseparable, bounds.separable, 0)
            )
            readings.append(
                Reading(
                    evidence.value,
                    evidence.std_error,
                    to_biseparable,
                    to_separable,
                    to_zero,
                    outcome,
                )
            )
        return readings

    def _spans(self, rows: Rows) -> list[slice]:
        ends: Array = np.searchsorted(rows.trial, [*self.trials, max(self.trials) + 1])
        return [slice(start, stop) for start, stop in pairwise(ends)]

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng(
            np.random.SeedSequence(self.seed, spawn_key=(stream, self.index))
        )
