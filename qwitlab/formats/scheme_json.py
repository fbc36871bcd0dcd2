"""Schemes as JSON, for witness files and run folders."""

from typing import Any

import numpy as np

from qwitlab.model.limits import MAX_QUBITS, MAX_SETTINGS, require_at_most
from qwitlab.model.order import bits_to_strings, strings_to_bits
from qwitlab.model.scheme import CheckScore, OnesScore, OutcomeScore, Scheme, Score

_LARGEST = 1e100


def encode_scheme(scheme: Scheme) -> dict[str, Any]:
    """Return a scheme as plain data."""
    return {
        "offset": scheme.offset,
        "shares": None if scheme.shares is None else scheme.shares.tolist(),
        "settings": [
            {"setting": setting.tolist(), **_encode_score(score)}
            for setting, score in zip(scheme.settings, scheme.scores, strict=True)
        ],
    } | ({"generators": scheme.generators} if scheme.sampled else {})


def decode_scheme(content: Any) -> Scheme:
    """Invert :func:`encode_scheme`. Malformed content raises ValueError or KeyError."""
    entries = content["settings"]
    require_at_most(len(entries), MAX_SETTINGS, "settings", "Merge those that repeat.")
    settings = np.array([entry["setting"] for entry in entries], dtype=float)
    if settings.ndim != 3 or settings.shape[2] != 3:
        raise ValueError("each setting must be one [x, y, z] direction for each qubit")
    n = settings.shape[1]
    require_at_most(n, MAX_QUBITS, "qubits in a scheme", "Use a smaller witness.")
    if not np.all(np.abs(np.linalg.norm(settings, axis=2) - 1) < 1e-12):
        raise ValueError("each direction must have length 1, to 12 digits")
    scores = [_decode_score(entry, n) for entry in entries]
    if not all(np.all(np.abs([*score.values, content["offset"]]) <= _LARGEST) for score in scores):
        raise ValueError("every score, and the offset, must be finite")
    shares = None if content.get("shares") is None else np.array(content["shares"], dtype=float)
    if shares is not None and not (
        shares.shape == (len(scores),) and np.all((shares > 0) & (shares < 2))
    ):
        raise ValueError("shares must list a positive fraction for each setting")
    generators = tuple(map(str, content.get("generators", ())))
    return Scheme(settings, tuple(scores), float(content["offset"]), shares, generators)


def _encode_score(score: Score) -> dict[str, Any]:
    if isinstance(score, CheckScore):
        checks = zip(bits_to_strings(score.checks), map(int, score.parities), strict=True)
        return {"by_checks": score.values.tolist(), "checks": dict(checks)}
    return {"by_ones" if isinstance(score, OnesScore) else "by_outcome": score.values.tolist()}


def _decode_score(entry: Any, num_qubits: int) -> Score:
    sizes = {"by_ones": num_qubits + 1, "by_checks": 2, "by_outcome": 2**num_qubits}
    name = next((name for name in sizes if name in entry), "by_outcome")
    values = np.array(entry[name], dtype=float)
    if values.shape != (sizes[name],):
        raise ValueError(f"{name} must list {sizes[name]} finite scores")
    if name != "by_checks":
        return OnesScore(values) if name == "by_ones" else OutcomeScore(values)
    checks = dict(entry["checks"])
    parities = np.array([*checks.values()]) == 1
    return CheckScore(values, strings_to_bits(list(checks), num_qubits), parities)
