"""Predict the shots that a verdict needs on one placement, and choose the shots to pay for."""

from math import ceil

import numpy as np

from qwitlab.backends.device import Device
from qwitlab.backends.prediction import predict_state
from qwitlab.circuits.placement import Placement
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_DENSITY_QUBITS, MAX_SHOTS
from qwitlab.model.witness import State, Witness
from qwitlab.results.shot_plan import ShotPlan
from qwitlab.schemes.forecast import forecast_mixed
from qwitlab.schemes.rows import MIN_SHOTS_PER_SETTING
from qwitlab.tuning.power import chance_to_certify, least_shots
from qwitlab.tuning.procedure import Tuner

MARGIN = 4
"""Four times the shots resolve half the gap, in case a device is worse than its calibration."""
LEAST_SHOTS = 500
"""Fewer would save nothing, since a job's fixed cost is that of over 5,000 shots."""


def predict(
    witness: Witness,
    state: State,
    device: Device,
    placement: Placement,
    *,
    white_noise: float,
    alpha: float,
    power: float,
) -> ShotPlan:
    """Return the predicted ⟨W⟩, and the shots that give this chance of the verdict ``genuine``."""
    tuner = Tuner(witness, state, white_noise=white_noise, success=placement.success)
    predicted, noise = tuner.forecast, 1 - (1 - white_noise) * placement.success
    if len(placement.layout) <= MAX_DENSITY_QUBITS:
        seen = predict_state(device, placement, white_noise)
        predicted, noise = forecast_mixed(predicted.scheme, seen), 0.0
    value, bound, shots = predicted.value(noise), witness.bounds.biseparable, None
    if value < bound:

        def suffices(shots: int) -> bool:
            procedure = tuner.procedure(shots, alpha=alpha, max_rows=MAX_SHOTS)
            return chance_to_certify(procedure, predicted.probabilities(noise), alpha) >= power

        guess = -4 * np.log(alpha) * (predicted.deviations(noise).sum() / (bound - value)) ** 2
        shots = least_shots(suffices, MIN_SHOTS_PER_SETTING * witness.num_settings, guess)
    return ShotPlan(
        witness.name, state.name, device.name, white_noise, value, bound, alpha, power, shots
    )


def paid_shots(prediction: ShotPlan, least: int = LEAST_SHOTS) -> tuple[int, str]:
    """Return the shots to take on hardware when the user names none, and a note that says why.

    Raises:
        InputError: If no number of shots is predicted to succeed.
    """
    if prediction.shots is None:
        raise InputError(f"{prediction.prediction()} To run it all the same, give --shots.")
    wanted = max(MARGIN * prediction.shots, least)
    step = 10 ** (len(str(wanted)) - 2)
    shots = min(ceil(wanted / step) * step, MAX_SHOTS)
    return shots, (
        f"No --shots was given, so each state gets {shots:,}: {MARGIN} times the "
        f"{prediction.shots:,} predicted for {prediction.witness}, since devices do worse than "
        f"their calibration, and at least {least:,}."
    )
