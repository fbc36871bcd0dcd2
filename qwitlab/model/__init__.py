"""Data types, errors, limits and qubit order, shared by every other layer."""
