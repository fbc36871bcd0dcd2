"""The state that a device is predicted to make, as its measurements will see it."""

from qwitlab.backends.device import Device
from qwitlab.backends.simulator import seen_state
from qwitlab.circuits.placement import Placement
from qwitlab.model.order import Array


def predict_state(device: Device, placement: Placement, white_noise: float = 0.0) -> Array:
    """Return the Pauli vector that ideal measurements would need, to give the device's counts."""
    state = seen_state(placement, device.record(placement.layout).calibration)
    state[1:] *= 1 - white_noise
    return state
