"""Settings as users write them: labels, signed labels, directions and equatorial angles."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from qwitlab.formats.counts.batch import excerpt
from qwitlab.model.errors import InputError
from qwitlab.model.order import Array, label_to_setting, setting_label

_LENGTH_TOLERANCE = 0.01
_FILLER = str.maketrans("−", "-", " \t\xa0_⊗")


def is_setting(text: str) -> bool:
    """Tell whether text has the form of a label or of a list of directions.

    >>> is_setting("xzy"), is_setting("+X-Z"), is_setting("[[0, 0, 1]]"), is_setting("setting")
    (True, True, True, False)
    """
    return re.fullmatch(r"[-+IXYZ]*[IXYZ]|\[\[.*", plain_label(text), re.DOTALL) is not None


def parse_setting(written: Any, num_qubits: int, name: str, *, reverse: bool = False) -> Array:
    """Return a setting's unit directions, qubit 0 first.

    Args:
        written: A label such as ``XZ`` or ``+X-Z``; one ``[x, y, z]`` for each qubit; or
            ``{"angle": φ}`` for cos φ X + sin φ Y on every qubit.
        num_qubits: The size that it must have.
        name: The source, for messages.
        reverse: Whether a label has qubit 0 leftmost. Lists always have it first.
    """
    if isinstance(written, str) and written.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            written = json.loads(written)
    if isinstance(written, str):
        directions = _from_label(written, name)[:: -1 if reverse else 1]
    else:
        directions = _from_numbers(written, num_qubits, name)
    if len(directions) != num_qubits:
        raise InputError(
            f"{name}: the setting {excerpt(written)} is for {len(directions)} qubits, and "
            f"{num_qubits} are needed. Choose a witness or target of the size that was measured."
        )
    return directions


def write_setting(setting: Array) -> str | list[list[float]]:
    """Return a setting as plain data: a label if it has one, signed if need be.

    >>> write_setting(np.array([[0, 0, -1.0], [1, 0, 0]]))
    '+X-Z'
    """
    if (label := setting_label(np.abs(setting))) is None:
        return (setting + 0.0).tolist()
    signs = ["-" if total < 0 else "+" for total in setting.sum(axis=1)[::-1]]
    return "".join(map(str.__add__, signs, label)) if "-" in signs else label


def plain_label(text: str) -> str:
    """Return a label in capitals, without what may stand between its letters."""
    return text.strip().translate(_FILLER).upper()


def _from_label(written: str, name: str) -> Array:
    label = plain_label(written)
    if re.fullmatch("[XYZ]+", label):
        return label_to_setting(label)
    if re.fullmatch("(?:[+-][XYZ])+", label):
        signs = np.array([-1.0 if sign == "-" else 1.0 for sign in label[-2::-2]])
        return signs[:, None] * label_to_setting(label[1::2])
    if re.fullmatch("[IXYZ]+", label):
        rule = "Replace each I by the axis along which that qubit was read, which is usually Z."
    elif re.fullmatch("[-+XYZ]+", label):
        rule = "For opposite axes, give every letter its own sign, as in +X-Z."
    else:
        rule = "Write one of X, Y and Z for each qubit, or a list of [x, y, z] directions."
    raise InputError(f"{name}: {excerpt(written)} is not a setting. {rule}")


def _from_numbers(written: Any, num_qubits: int, name: str) -> Array:
    directions: Array = np.empty(0)
    with suppress(ValueError, TypeError, KeyError, OverflowError), np.errstate(all="ignore"):
        if isinstance(written, Mapping):
            angle = float(written["angle"])
            directions = np.tile([np.cos(angle), np.sin(angle), 0.0], (num_qubits, 1))
        else:
            directions = np.array(written, dtype=float)
    if directions.ndim != 2 or directions.shape[1] != 3:
        raise InputError(
            f"{name}: {excerpt(written)} is not a setting. Write a label such as XXZ, one "
            '[x, y, z] direction for each qubit, or {"angle": radians} on the equator.'
        )
    lengths = np.hypot.reduce(directions, axis=1)
    if len(wrong := np.flatnonzero(~(np.abs(lengths - 1) <= _LENGTH_TOLERANCE))):
        raise InputError(
            f"{name}: the direction {directions[wrong[0]].tolist()} has length "
            f"{lengths[wrong[0]]:.3g}. A direction is a Bloch vector, of length 1."
        )
    return directions / lengths[:, None]
