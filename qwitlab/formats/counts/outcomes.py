"""Outcomes as users write them: bit strings, registers, hexadecimal and decimal numbers."""

import re
from collections.abc import Sequence
from itertools import repeat
from typing import Any, NoReturn

import numpy as np

from qwitlab.formats.counts.batch import excerpt
from qwitlab.model.errors import InputError
from qwitlab.model.order import Array

_SPREADSHEET_DIGITS = 15
_WRAPPING = "'\"=|>⟩ \t\xa0"
"""Kets, and the quotes that keep a spreadsheet from taking bits for a number."""
_TEXT_REMEDY = "Save the outcomes again from their source, in a column formatted as text."


def spell(*registers: Array) -> list[str]:
    """Write rows of bits as strings, from left to right, with a space between registers."""
    gap = np.full((len(registers[0]), 1), ord(" "), dtype=np.uint8)
    columns = [part for bits in registers for part in (gap, bits.astype(np.uint8) + ord("0"))]
    codes = np.hstack([*columns[1:], np.full_like(gap, ord("\n"))])
    return codes.tobytes().decode("ascii").splitlines()


def parse_outcomes(
    written: Sequence[Any], num_qubits: int, name: str, *, decimal: bool = False
) -> tuple[Array, list[str]]:
    """Return the bits of all of a source's outcomes from left to right, and notes on repairs.

    They are read together, since one outcome alone may not show how they are written.

    >>> parse_outcomes(["0x1", "1 10"], 3, "counts")[0].astype(int).tolist()
    [[0, 0, 1], [1, 1, 0]]
    """
    if (bits := _hexadecimal(written, num_qubits)) is not None:
        return bits, []
    notes: list[str] = []
    codes = None if decimal else _aligned(written)
    if codes is None or codes.shape[1] < num_qubits:
        strings, notes = _standardise(written, num_qubits, name, decimal)
        codes = _aligned(strings)
    if codes is None:
        _refuse_width(written, num_qubits, name)
    bits, gaps = codes == ord("1"), codes[0] == ord(" ")
    kept, register = ~gaps, np.cumsum(gaps)
    if kept.sum() > num_qubits:
        kept &= np.isin(register, register[bits.any(axis=0)])
        notes.append("A register that is 0 in every shot was left out as unused.")
    if kept.sum() != num_qubits:
        _refuse_width(written, num_qubits, name)
    return bits if kept.all() else bits[:, kept], notes


def _hexadecimal(written: Sequence[Any], n: int) -> Array | None:
    """Return the bits of outcomes that are all plain ``0x`` numbers of n bits, or else None."""
    try:
        if not all(map(str.startswith, written, repeat("0x"))):
            return None
        numbers = map(int, written, repeat(16))
        packed = b"".join(map(int.to_bytes, numbers, repeat(n // 8 + 1)))
    except (TypeError, ValueError, OverflowError):
        return None
    bits = np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(len(written), -1).view(bool)
    return None if bits[:, :-n].any() else bits[:, -n:]


def _aligned(written: Sequence[Any]) -> Array | None:
    """Return the characters of bit strings that are laid out alike, or None if they are not."""
    try:
        codes = np.frombuffer("\n".join([*written, ""]).encode("ascii"), dtype=np.uint8)
        codes = codes.reshape(len(written), len(written[0]) + 1)
    except (TypeError, ValueError):
        return None
    low, high = codes.min(axis=0), codes.max(axis=0)
    digits, gaps = (low >= ord("0")) & (high <= ord("1")), (low == ord(" ")) & (high == low)
    return codes[:, :-1] if digits.any() and np.all((digits | gaps)[:-1]) else None


def _standardise(
    written: Sequence[Any], n: int, name: str, decimal: bool
) -> tuple[list[str], list[str]]:
    strings, numerals, layout = [], set(), f"0{n}b"
    for outcome in written:
        text = str(outcome).strip(_WRAPPING).removesuffix(".0")
        if decimal or text[:2] in ("0x", "0X", "0b"):
            text = format(_number(text, n, name), layout)
        else:
            text = text.replace("_", " ")
            if not text or text.strip("01 "):
                _refuse_text(outcome, name)
            if text.count(" ") and len(packed := text.replace(" ", "")) == n:
                text = packed
            elif " " not in text:
                numerals.add(text)
        strings.append(text)
    if all(len(text) >= n for text in numerals):
        return strings, []
    _require_dropped_zeros(numerals, n, name)
    restored = [text if " " in text else text.zfill(n) for text in strings]
    return restored, [f"Outcomes had lost their leading zeros, and were padded to {n} bits."]


def _number(text: str, n: int, name: str) -> int:
    try:
        number = int(text, 0 if text[:2] in ("0x", "0X", "0b") else 10)
    except ValueError:
        raise InputError(
            f"{name}: the outcome {excerpt(text)} is not a whole number. Write it as in 0x5, or "
            "as in 5 with --decimal-keys."
        ) from None
    if number < 0 or number >> n:
        raise InputError(
            f"{name}: the outcome {excerpt(text)} does not fit in {n} bits. Keep only the bits "
            "of the witness's qubits" + "; bit strings need no --decimal-keys." * text.isdigit()
        )
    if re.fullmatch("0[01]+", text):
        raise InputError(
            f"{name}: the outcome {text!r} looks like a bit string. Leave out --decimal-keys."
        )
    return number


def _require_dropped_zeros(numerals: set[str], n: int, name: str) -> None:
    """Refuse short bit strings, unless lost leading zeros are their only explanation."""
    ordered = sorted(numerals, key=lambda text: (len(text), text))
    if len(ordered[-1]) > n or any(text[0] == "0" and text != "0" for text in ordered):
        _refuse_width(ordered, n, name)
    if 1 < int(ordered[-1]) < 2**n:
        raise InputError(
            f"{name}: the outcome {ordered[-1]!r} could be a decimal number, or a bit string that "
            f"lost its leading zeros. Pass --decimal-keys, or write all {n} bits."
        )
    tails = {text[_SPREADSHEET_DIGITS:] for text in ordered} - {""}
    if tails and not any("1" in tail for tail in tails):
        raise InputError(
            f"{name}: outcomes such as {excerpt(ordered[-1])} were stored as numbers, and a "
            f"spreadsheet keeps only {_SPREADSHEET_DIGITS} digits of those. {_TEXT_REMEDY}"
        )


def _refuse_text(outcome: Any, name: str) -> NoReturn:
    text = str(outcome).strip()
    if re.fullmatch("[0-9]+", text):
        remedy = "If the outcomes are decimal numbers, pass --decimal-keys."
    elif re.fullmatch(r"[01.,]+(?:[eE]\+?\d+)?", text):
        remedy = f"A spreadsheet seems to have turned it into a number. {_TEXT_REMEDY}"
    else:
        remedy = "Write 0 or 1 for each qubit, as in 0101, or a number as in 0x5."
    raise InputError(f"{name}: the outcome {excerpt(outcome)} is not a bit string. {remedy}")


def _refuse_width(written: Sequence[Any], n: int, name: str) -> NoReturn:
    widths = ((text, sum(map(str(text).count, "01"))) for text in written)
    text, width = next((pair for pair in widths if pair[1] != n), (written[0], n))
    raise InputError(
        f"{name}: the outcome {excerpt(text)} has {width} bits. Every outcome needs {n}, one for "
        "each qubit of the witness, laid out alike. Keep only the bits of those qubits; in a "
        "Sampler's result, --register picks one register."
    )
