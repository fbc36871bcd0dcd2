"""``qwitlab plan``: predict the shots that a verdict needs, before spending any."""

import numpy as np

from qwitlab.backends.prediction import predict_state
from qwitlab.backends.resolve import BackendLike, load_backend
from qwitlab.catalog.states import StateLike
from qwitlab.catalog.witnesses import WitnessLike, load_witness
from qwitlab.circuits.placement import place
from qwitlab.model.defaults import ALPHA, BACKEND, POWER
from qwitlab.model.limits import MAX_DENSITY_QUBITS, MAX_SHOTS
from qwitlab.model.options import checked_alpha, checked_noise, checked_power
from qwitlab.results.shot_plan import ShotPlan
from qwitlab.schemes.forecast import forecast_mixed
from qwitlab.schemes.rows import MIN_SHOTS_PER_SETTING
from qwitlab.tuning.power import chance_to_certify, least_shots
from qwitlab.tuning.procedure import Tuner
from qwitlab.workflows.measuring import state_to_prepare


def plan(
    witness: WitnessLike,
    backend: BackendLike = BACKEND,
    *,
    state: StateLike | None = None,
    target: StateLike | None = None,
    white_noise: float = 0.0,
    alpha: float = ALPHA,
    power: float = POWER,
) -> ShotPlan:
    """Predict the shots with which :func:`~qwitlab.measure` will say ``genuine``.

    It runs nothing on the backend. The prediction is only as good as the backend's calibration.

    Args:
        witness: A name from ``qwitlab list``, a JSON or CSV file, or a ``SparsePauliOp``.
        backend: Whose calibration to use.
        state: What will be prepared. By default, the target.
        target: The target of a witness that has none.
        white_noise: The share that will be mixed in.
        alpha: The significance level.
        power: The wanted chance of success.

    >>> plan("w5_20", "aer_ideal").shots is None
    True
    """
    alpha, power, white_noise = (
        checked_alpha(alpha),
        checked_power(power),
        checked_noise(white_noise),
    )
    proven = load_witness(witness, target=target)
    prepared = state_to_prepare(proven, state)
    device = load_backend(backend, proven.num_qubits)
    placement = place(prepared.circuit, device.target, idle_delays=device.idle_delays)
    tuner = Tuner(proven, prepared, white_noise=white_noise, success=placement.success)

    predicted, noise = tuner.forecast, 1 - (1 - white_noise) * placement.success
    if len(placement.layout) <= MAX_DENSITY_QUBITS:
        seen = predict_state(device, placement, white_noise)
        predicted, noise = forecast_mixed(predicted.scheme, seen), 0.0
    value, bound, shots = predicted.value(noise), proven.bounds.biseparable, None
    if value < bound:

        def suffices(shots: int) -> bool:
            procedure = tuner.procedure(shots, alpha=alpha, max_rows=MAX_SHOTS)
            return chance_to_certify(procedure, predicted.probabilities(noise), alpha) >= power

        guess = -4 * np.log(alpha) * (predicted.deviations(noise).sum() / (bound - value)) ** 2
        shots = least_shots(suffices, MIN_SHOTS_PER_SETTING * proven.num_settings, guess)
    return ShotPlan(
        proven.name, prepared.name, device.name, white_noise, value, bound, alpha, power, shots
    )
