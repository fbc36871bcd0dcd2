"""One batch of trials: draw its rows, take its shots, and score them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from qwitlab.backends.device import DirectDevice, Workload
from qwitlab.circuits.placement import Placement, measurement_angles
from qwitlab.model.errors import QwitlabError
from qwitlab.model.estimate import Estimate
from qwitlab.model.order import Array
from qwitlab.model.plan import Component, Plan, Procedure, Trial
from qwitlab.model.shots import Counts, Job, Rows, Scores, Tally, shots_taken
from qwitlab.model.witness import Bounds
from qwitlab.results.verification import CONTROLS
from qwitlab.schemes.rows import draw_rows
from qwitlab.stats.drift import FALSE_ALARM, drifts
from qwitlab.stats.estimate import Evidence
from qwitlab.stats.scoring import merge, post_select, score_counts, undo_flips

_ROWS, _SHOTS, SCHEDULE, _DRIFT = 1, 2, 3, 4
"""Keys of a run's random streams."""
_DRIFTED = (
    "shots of the same setting differ over time by more than chance allows, so the state was not "
    f"the same throughout. This check fails a steady device at most once in {1 / FALSE_ALARM:,.0f} "
    "times"
)


def stream(seed: int, *key: int) -> np.random.Generator:
    """Return one of a run's independent random streams."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


@dataclass(frozen=True, eq=False)
class Outcome:
    """One trial's data.

    Attributes:
        scores: Its observations.
        evidence: What they say about ⟨W⟩.
        tally: Its counts by setting.
        withheld: Why no verdict may rest on them, if so.
    """

    scores: Scores
    evidence: Evidence
    tally: Tally
    withheld: str | None

    def estimate(self, bounds: Bounds, alpha: float) -> Estimate:
        """Return ⟨W⟩ and the verdict, which is inconclusive if it is withheld."""
        return self.evidence.estimate(bounds, alpha).withholding(self.withheld)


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
        rng = stream(self.seed, _ROWS, self.index)
        return Rows.join([draw_rows(p, trial, k, rng) for k, (trial, p) in self.trials.items()])

    def run(
        self, device: DirectDevice, placements: Sequence[Placement], rows: Rows, done: Sequence[Job]
    ) -> Iterator[Job]:
        """Yield the jobs that are still missing, each as it ends."""
        finished = shots_taken(rows, done) > 0
        if finished.all():
            return
        scale = next(trial.noise_scale for trial, _ in self.trials.values())
        workload = Workload(placements, *self.bindings(rows), rows.shots, finished, scale)
        yield from device.run(workload, stream(self.seed, _SHOTS, self.index))

    def simulate(
        self, device: DirectDevice, placements: Sequence[Placement]
    ) -> tuple[Rows, list[Job], list[Reading]]:
        """Draw, run and read in one call, which is a worker's task."""
        rows = self.draw()
        jobs = list(self.run(device, placements, rows, []))
        return rows, jobs, self.read(rows, jobs)

    def bindings(self, rows: Rows) -> tuple[list[Component], Array, Array]:
        """Return the pure states, which of them each row prepares, and each row's angles."""
        states: list[Component] = []
        state, directions = [], []
        for (trial, procedure), span in zip(self.trials.values(), self._spans(rows), strict=True):
            own = rows[span]
            state.append(len(states) + own.component)
            along_z = np.tile([0.0, 0.0, 1.0], (len(own), procedure.checks, 1))
            directions.append(np.hstack([own.directions(procedure.scheme.settings), along_z]))
            states += trial.components
        return states, np.concatenate(state), measurement_angles(np.concatenate(directions))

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
            own_rows, own = post_select(procedure, rows[span], own)
            scores = score_counts(procedure, own_rows, own)
            evidence = Evidence(procedure.scheme, procedure.strategy, scores)
            outcome = None
            if trial.role not in CONTROLS:
                tally = merge(undo_flips(own_rows, own))
                outcome = Outcome(scores, evidence, tally, self._drift(procedure, own_rows, scores))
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

    def _drift(self, procedure: Procedure, rows: Rows, scores: Scores) -> str | None:
        """Check a trial whose rows ran in a known, random order, each as one observation."""
        if not procedure.shuffled:
            return None
        groups = rows.component * len(procedure.sizes) + rows.setting
        rng = stream(self.seed, _DRIFT, int(rows.trial[0]))
        return _DRIFTED if drifts(scores.score, groups, rng) else None
