"""From a plan's outcomes to its result. Fresh and saved runs both come through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias, cast

from qwitlab.catalog.families import implied_fidelity
from qwitlab.model.estimate import NoiseTolerance, Verdict
from qwitlab.model.hardware import JobRecord
from qwitlab.model.plan import Plan
from qwitlab.model.shots import Scores
from qwitlab.results.measurement import Measurement
from qwitlab.results.scan import Scan
from qwitlab.results.sweep import Curve, NoisePart, Point, Sweep
from qwitlab.results.verification import CONTROLS, StateResult, Verification
from qwitlab.stats.crossing import first_crossing, line_crossing
from qwitlab.stats.estimate import Evidence, verdict
from qwitlab.stats.mitigation import mitigate
from qwitlab.tuning.terms import measure_terms
from qwitlab.workflows.advice import better_witness
from qwitlab.workflows.batches import Outcome, Reading

Result: TypeAlias = Measurement | Verification | Sweep | Scan


def conclude(
    plan: Plan,
    readings: Sequence[Reading],
    alpha: float,
    run: Path | None,
    jobs: tuple[JobRecord, ...] = (),
) -> Result:
    """Return the result that the plan's kind calls for."""
    makers: dict[str, Callable[[_Data], Result]] = {
        "measure": _measurement,
        "verify": _verification,
        "sweep": _sweep,
        "scan": _scan,
    }
    return makers[plan.kind](_Data(plan, readings, alpha, run, jobs))


@dataclass(frozen=True)
class _Data:
    plan: Plan
    readings: Sequence[Reading]
    alpha: float
    run: Path | None
    jobs: tuple[JobRecord, ...]

    def find(self, role: str, procedure: int | None = None) -> list[int]:
        trials = enumerate(self.plan.trials)
        return [k for k, t in trials if t.role == role and procedure in (None, t.procedure)]

    def outcome(self, trial: int) -> Outcome:
        return cast(Outcome, self.readings[trial].outcome)


def _measurement(data: _Data, index: int = 0, sharing: int = 1) -> Measurement:
    """Conclude on one trial, which shares alpha with ``sharing`` − 1 others."""
    plan, outcome, trial = data.plan, data.outcome(index), data.plan.trials[index]
    procedure, mitigated = plan.procedures[trial.procedure], None
    for other in data.find("calibration"):
        mitigated = mitigate(procedure.scheme, outcome.tally, data.outcome(other).tally)
    witness, sizes = procedure.witness, procedure.sizes
    estimate = outcome.estimate(witness.bounds, data.alpha / sharing)
    return Measurement(
        **vars(replace(estimate, fidelity=implied_fidelity(witness, estimate))),
        witness=witness.name,
        state=trial.name,
        white_noise=trial.white_noise,
        shots=procedure.shots,
        num_settings=int(sizes.sum()) if procedure.scheme.sampled else len(sizes),
        ideal_value=trial.facts["ideal"],
        terms=measure_terms(procedure, outcome.tally, trial.facts["ideal_terms"]),
        mitigated=mitigated,
        circuit=plan.circuits[trial.components[0].circuit],
        provenance=plan.provenance,
        advice=better_witness(witness),
        run=data.run,
        jobs=data.jobs,
        kept=float(outcome.tally.count.sum() / procedure.shots) if procedure.checks else None,
    )


def _scan(data: _Data) -> Scan:
    trials, known = data.plan.trials, data.plan.trials[0].facts
    return Scan(
        known["family"],
        tuple(_measurement(data, index, len(trials)) for index in range(len(trials))),
        data.alpha,
        tuple(map(tuple, known["device_couplers"])),
        tuple(tuple(map(tuple, trial.facts["couplers"])) for trial in trials),
        data.plan.provenance,
        data.run,
        data.jobs,
    )


def _verification(data: _Data) -> Verification:
    plan, states = data.plan, []
    shared = data.alpha / sum(trial.role in CONTROLS for trial in plan.trials)
    for trial, reading in zip(plan.trials, data.readings, strict=True):
        if trial.role != "calibration":
            level = shared if trial.role in CONTROLS else data.alpha
            found = verdict(reading.p_value, reading.separable_p_value, level)
            withheld = reading.outcome and reading.outcome.withheld
            states.append(
                StateResult(
                    name=trial.name,
                    role=trial.role,
                    ideal=trial.facts["ideal"],
                    value=reading.value,
                    std_error=reading.std_error,
                    p_value=reading.p_value,
                    verdict=Verdict.INCONCLUSIVE if withheld else found,
                    below_zero=reading.nominal_p_value <= level,
                    circuits=tuple(component.circuit for component in trial.components),
                )
            )
    return Verification(_measurement(data), tuple(states), plan.circuits, shared, data.run)


def _sweep(data: _Data) -> Sweep:
    plan = data.plan
    curves = tuple(_curve(data, index) for index in range(len(plan.procedures)))
    shots, name = plan.procedures[0].shots, plan.trials[0].name
    return Sweep(
        curves, name, shots, data.alpha, plan.circuits[0], plan.provenance, data.run, data.jobs
    )


def _curve(data: _Data, index: int) -> Curve:
    plan, procedure = data.plan, data.plan.procedures[index]
    bounds = procedure.witness.bounds

    def point(k: int) -> Point:
        trial, found = (
            plan.trials[k],
            data.outcome(k).estimate(bounds, data.alpha / len(plan.trials)),
        )
        factors = set(vars(trial.noise_scale).values()) - {1} if trial.noise_scale else {1.0}
        return Point(
            trial.white_noise,
            factors.pop(),
            found.value,
            found.std_error,
            found.interval,
            found.p_value,
            found.verdict,
            trial.facts["predicted"],
            found.withheld,
        )

    # The quieter and the noisier half of the points each pool into one sharp estimate.
    white = data.find("white_noise", index)
    noises, ends = [], []
    for half in (white[: len(white) // 2], white[len(white) // 2 :]):
        scores = Scores.join([data.outcome(k).scores for k in half])
        pooled = Evidence(procedure.scheme, procedure.strategy, scores)
        ends.append(pooled.estimate(bounds, data.alpha / 2 / len(plan.procedures)))
        noises.append(sum(plan.trials[k].white_noise for k in half) / len(half))
    tolerance = NoiseTolerance(*(line_crossing(noises, ends, t) for t in (0, bounds.biseparable)))

    parts = []
    for unscaled in map(point, data.find("unscaled", index)):
        for part in ("all", "gate", "readout", "relaxation"):
            points = sorted([unscaled, *map(point, data.find(part, index))], key=lambda p: p.scale)
            without, real = (
                p.value if p.predicted is None else p.predicted for p in (points[0], unscaled)
            )
            middle, upper, lower = (
                first_crossing([p.scale for p in points], values, bounds.biseparable)
                for values in zip(*((p.value, *p.interval[::-1]) for p in points), strict=True)
            )
            parts.append(NoisePart(part, tuple(points), real - without, middle, (upper, lower)))
    return Curve(
        procedure.witness.name,
        bounds.biseparable,
        tuple(map(point, white)),
        tolerance,
        tuple(parts),
    )
