"""Optimal witnesses, by semidefinite programming."""
