"""Circuits: preparing states, placing them on a device, and measuring them."""
