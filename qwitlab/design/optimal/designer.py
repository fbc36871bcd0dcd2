"""From a target and a budget to the best witness that the programs can find."""

from dataclasses import replace

import numpy as np

from qwitlab.backends.prediction import predict_state
from qwitlab.backends.resolve import BackendLike, load_backend
from qwitlab.backends.sampling import pauli_vector
from qwitlab.catalog.states import StateLike
from qwitlab.circuits.placement import place
from qwitlab.design.finishing import finish
from qwitlab.design.optimal.drafting import LEAST_MARGIN, measured_draft, optimal_draft
from qwitlab.design.target import load_target
from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_count, checked_noise, checked_seed
from qwitlab.model.order import Array
from qwitlab.model.witness import Witness
from qwitlab.schemes.forecast import forecast_mixed
from qwitlab.schemes.pauli import scheme_of


def design_optimal(
    target: StateLike,
    *,
    terms: int | None = None,
    settings: int | None = None,
    white_noise: float | None = None,
    backend: BackendLike | None = None,
    measured: tuple[Array, Array] | None = None,
    seed: int = 0,
) -> Witness:
    """Return the most tolerant witness or, given a noise or a backend, the one with fewest shots.

    Without a budget, the tolerance is the best that partial transposes can prove. Under a budget,
    the scores are optimal for the terms or directions that a local search ends at.

    Args:
        target: A name, an OpenQASM or ``.npy`` file, a circuit or a state vector.
        terms: The most Pauli terms, identity included.
        settings: The most settings. They lie along any directions, unless ``terms`` is given too.
        white_noise: The share of it that the target will have.
        backend: Design for the state that this backend is predicted to make.
        measured: The distinct settings that the witness must keep to, and each one's shots.
        seed: For the search's random starts.

    Raises:
        InputError: If the target is not genuinely entangled, or nothing found detects it.
    """
    terms = None if terms is None else checked_count(terms, "terms", 2)
    settings = None if settings is None else checked_count(settings, "settings")
    aim, noise = load_target(target), checked_noise(white_noise or 0)
    ideal, predicted = pauli_vector(aim.projector), None
    if backend is not None or white_noise is not None:
        device = load_backend("aer_ideal" if backend is None else backend, aim.state.num_qubits)
        placement = place(aim.state.circuit, device.target, idle_delays=device.idle_delays)
        predicted = predict_state(device, placement, noise)

    rng = np.random.default_rng(checked_seed(seed))
    if measured is None:
        draft = optimal_draft(ideal, predicted, terms=terms, settings=settings, rng=rng)
    elif settings is None:
        draft = measured_draft(ideal, predicted, *measured, terms=terms)
    else:
        raise InputError("--for-counts fixes the settings, so --settings cannot. Drop one of them.")
    state = ideal if predicted is None else predicted
    if draft is not None:
        goal = "the most tolerance" if predicted is None else "the fewest shots"
        where = [f"on {device.name}"] if backend is not None else []
        where += [f"at {noise * 100:g}% white noise"] if white_noise is not None else []
        where += ["within settings already measured"] if measured else []
        source = " ".join([f"Designed for {goal}", *where])
        witness = finish(replace(draft, source=source), f"{aim.state.name}_optimal", aim.state)
        scheme = scheme_of(witness)
        if forecast_mixed(scheme, state).value() < -LEAST_MARGIN * scheme.white_value:
            return witness
    budgets = {"terms": terms, "settings": settings}
    within = "".join(f" within --{name} {size}" for name, size in budgets.items() if size)
    remedies = ["a larger budget"] * bool(within) + ["less noise"] * (predicted is not None)
    if measured:
        within += " in the measured settings"
        remedies.append("measuring more settings")
    raise InputError(
        f"found no witness{within} that detects {aim.state.name}"
        f"{' under this noise' * (predicted is not None)}: none puts it below every biseparable "
        f"state. Try {' or '.join(remedies) or 'a more strongly entangled target'}."
    )
