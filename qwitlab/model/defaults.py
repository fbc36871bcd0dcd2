"""Defaults that the command line and the Python functions share."""

ALPHA = 0.001
BACKEND = "aer_noisy"
SHOTS = 20_000
POWER = 0.9
