"""Schemes as JSON, for witness files and run folders."""

from typing import Any

import numpy as np

from qwitlab.model.limits import MAX_QUBITS, MAX_SETTINGS, require_at_most
from qwitlab.model.scheme import OnesScore, OutcomeScore, Scheme, Score

_KINDS: dict[str, type[Score]] = {"by_outcome": OutcomeScore, "by_ones": OnesScore}
_NAMES = {kind: name for name, kind in _KINDS.items()}
_LARGEST = 1e100


def encode_scheme(scheme: Scheme) -> dict[str, Any]:
    """Return a scheme as plain data."""
    return {
        "offset": scheme.offset,
        "shares": None if scheme.shares is None else scheme.shares.tolist(),
        "settings": [
            {"setting": setting.tolist(), _NAMES[type(score)]: score.values.tolist()}
            for setting, score in zip(scheme.settings, scheme.scores, strict=True)
        ],
    }


def decode_scheme(content: Any) -> Scheme:
    """Invert :func:`encode_scheme`. Malformed content raises ValueError or KeyError."""
    entries = content["settings"]
    require_at_most(len(entries), MAX_SETTINGS, "settings")
    settings = np.array([entry["setting"] for entry in entries], dtype=float)
    if settings.ndim != 3 or settings.shape[2] != 3:
        raise ValueError("each setting must be one [x, y, z] direction for each qubit")
    n = settings.shape[1]
    require_at_most(n, MAX_QUBITS, "qubits in a scheme")
    if not np.all(np.abs(np.linalg.norm(settings, axis=2) - 1) < 1e-12):
        raise ValueError("each direction must have length 1, to 12 digits")
    scores = []
    for entry in entries:
        name = "by_ones" if "by_ones" in entry else "by_outcome"
        values = np.array(entry[name], dtype=float)
        size = n + 1 if name == "by_ones" else 2**n
        if values.shape != (size,) or not np.all(np.abs([*values, content["offset"]]) <= _LARGEST):
            raise ValueError(f"{name} must list {size} finite scores, and offset must be finite")
        scores.append(_KINDS[name](values))
    shares = None if content.get("shares") is None else np.array(content["shares"], dtype=float)
    if shares is not None and not (
        shares.shape == (len(scores),) and np.all((shares > 0) & (shares < 2))
    ):
        raise ValueError("shares must list a positive fraction for each setting")
    return Scheme(settings, tuple(scores), float(content["offset"]), shares)
