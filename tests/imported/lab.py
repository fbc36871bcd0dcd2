"""Somebody else's laboratory: counts from dense matrices, without qwitlab's own algebra."""

import shlex
from itertools import product

import numpy as np
from click.testing import CliRunner
from qiskit.quantum_info import DensityMatrix

from qwitlab.cli import main

from dense import projectors

AXES = {"X": [1, 0, 0], "Y": [0, 1, 0], "Z": [0, 0, 1]}


def run(command):
    return CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)


def tomography(n):
    return ["".join(letters) for letters in product("XYZ", repeat=n)]


def equator(angle, n):
    return [[np.cos(angle), np.sin(angle), 0.0]] * n


def random_settings(count, n, rng):
    vectors = rng.normal(size=(count, n, 3))
    return (vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).tolist()


def chances(state, setting):
    directions = [AXES[a] for a in setting[::-1]] if isinstance(setting, str) else setting
    weights = np.einsum("xij,ji->x", projectors(directions), DensityMatrix(state).data).real
    return weights.clip(0) / weights.clip(0).sum()


def keyed(numbers):
    n = len(numbers).bit_length() - 1
    return {f"{outcome:0{n}b}": int(count) for outcome, count in enumerate(numbers) if count}


def exact_counts(state, settings, shots=10**6):
    """The expected counts, so that an estimate has no shot noise."""
    pairs = zip(settings, np.broadcast_to(shots, len(settings)), strict=True)
    return [{"setting": s, "counts": keyed(np.rint(m * chances(state, s)))} for s, m in pairs]


def by_label(entries):
    return {entry["setting"]: entry["counts"] for entry in entries}


def ghz_scan(n, angles, shots, rng, coherence=1.0):
    """Counts of (|0…0⟩⟨0…0| + |1…1⟩⟨1…1|)/2 with this much of a GHZ state's coherence."""
    entries = [{"setting": "Z" * n, "counts": {"0" * n: shots // 2, "1" * n: shots // 2}}]
    for angle in angles:
        bits = rng.integers(2, size=(shots, n))
        odd = rng.random(shots) < (1 - coherence * np.cos(n * angle)) / 2
        bits[:, 0] ^= (bits.sum(axis=1) + odd) % 2
        strings = ["".join(row) for row in np.array(["0", "1"])[bits].tolist()]
        entries.append({"setting": {"angle": float(angle)}, "counts": strings})
    return entries
