"""One batch of trials: draw its rows, take its shots, and reduce them to outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from qwitlab.backends.device import Device, Workload
from qwitlab.circuits.placement import Placement, measurement_angles
from qwitlab.model.errors import QwitlabError
from qwitlab.model.order import Array
from qwitlab.model.plan import Component, Plan, Procedure, Trial
from qwitlab.model.shots import Counts, Job, Rows, Tally, shots_taken
from qwitlab.schemes.rows import draw_rows
from qwitlab.stats.estimate import Evidence
from qwitlab.stats.scoring import merge, score_counts, undo_flips

_ROWS, _SHOTS = 1, 2
"""Keys of a batch's two random streams."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """One trial's data: the evidence on ⟨W⟩, and the counts by setting."""

    evidence: Evidence
    tally: Tally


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
        workload = Workload(placements, states, np.concatenate(state), angles, rows.shots, finished)
        yield from device.run(workload, self._rng(_SHOTS))

    def outcomes(self, rows: Rows, jobs: Sequence[Job]) -> list[Outcome]:
        """Score each trial."""
        if not np.array_equal(taken := shots_taken(rows, jobs), rows.shots):
            raise QwitlabError(
                f"the backend returned {int(taken.sum()):,} shots that do not match the "
                f"{rows.shots.sum():,} planned, so the planned test does not apply."
            )
        counts = Counts.join([job.counts for job in jobs])
        # The order in which jobs ended must not show in the last digit of a sum.
        counts = counts[np.argsort(counts.row, kind="stable")]
        outcomes = []
        for (_, procedure), span in zip(self.trials.values(), self._spans(rows), strict=True):
            own = counts[slice(*np.searchsorted(counts.row, [span.start, span.stop]))]
            own = Counts(own.row - span.start, own.bits, own.count)
            scores = score_counts(procedure, rows[span], own)
            evidence = Evidence(procedure.scheme, procedure.strategy, scores)
            outcomes.append(Outcome(evidence, merge(undo_flips(rows[span], own))))
        return outcomes

    def _spans(self, rows: Rows) -> list[slice]:
        ends: Array = np.searchsorted(rows.trial, [*self.trials, max(self.trials) + 1])
        return [slice(start, stop) for start, stop in pairwise(ends)]

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng(
            np.random.SeedSequence(self.seed, spawn_key=(stream, self.index))
        )
