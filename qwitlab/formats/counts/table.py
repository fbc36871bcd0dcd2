"""Counts as a table of setting, outcome and count."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from qwitlab.formats.counts.batch import MAX_BATCHES, MAX_COUNTS_BYTES, Batch
from qwitlab.formats.counts.settings import is_setting, plain_label
from qwitlab.formats.table import Table, read_table

MAX_LINES = 12_000_000
_COLUMNS = (
    ("setting", "basis", "bases", "pauli", "label", "measurement"),
    ("outcome", "bitstring", "bit", "result", "state"),
    ("count", "occurrence", "freq", "prob", "shots"),
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,. '’\xa0\u202f]\d{3})+")


def read_counts_table(path: Path, *, probabilities: bool) -> list[Batch]:
    """Read a CSV file with the columns ``setting``, ``outcome`` and ``count``.

    Args:
        path: The file.
        probabilities: Whether the last column is expected to hold fractions.
    """
    table = read_table(path, _COLUMNS, is_setting, max_lines=MAX_LINES, limit=MAX_COUNTS_BYTES)
    settings, outcomes, cells = table.columns
    for text in dict.fromkeys(settings):
        if not is_setting(text):
            problem = f"{text!r} is not a setting. Write X, Y or Z for each qubit, in every row."
            raise table.error(settings.index(text), problem)
    if not all(map(str.isdecimal, cells)):
        if not probabilities:
            _ungroup(table)
        cells = table.decimals(2)
    weights: list[float] = []
    for row, cell in enumerate(cells):
        try:
            weights.append(int(cell) if cell.isdecimal() else float(cell))
        except ValueError:
            raise table.error(row, f"the count is {cell!r}. Write a number, like 120.") from None
    return group_rows(settings, outcomes, weights)


def group_rows(
    settings: Sequence[Any], outcomes: Sequence[Any], weights: Sequence[Any]
) -> list[Batch]:
    """Gather rows by setting. A setting's rows begin a new batch where its outcomes repeat."""
    rows: dict[str, list[int]] = defaultdict(list)
    spelling = cache(plain_label)
    for row, setting in enumerate(settings):
        rows[spelling(str(setting))].append(row)
    groups = []
    for own in rows.values():
        # Stretches of the table that list the same outcomes are separate runs, or copies.
        stretches = groupby(enumerate(own), key=lambda pair: pair[1] - pair[0])
        runs = [[row for _, row in stretch] for _, stretch in stretches]
        repeats = len({str(outcomes[row]) for row in own}) < len(own)
        groups += runs if repeats and len(runs) * len(rows) <= MAX_BATCHES else [own]
    return [
        Batch(settings[own[0]], [outcomes[row] for row in own], [weights[row] for row in own])
        for own in groups
    ]


def _ungroup(table: Table) -> None:
    """Remove thousands separators from whole counts, unless they could be decimal marks."""
    cells, mark = table.columns[2], ".," if table.delimiter == ";" else "."
    marked = [row for row, cell in enumerate(cells) if not cell.isdecimal()]
    if not all(_GROUPED.fullmatch(cells[row]) for row in marked):
        return
    for row in marked:
        if re.fullmatch(rf"\d+[{mark}{',' * (len(marked) == len(cells))}]\d+", cells[row]):
            raise table.error(
                row,
                f"the separator in {cells[row]!r} could mark decimals or thousands. Write counts "
                "as plain whole numbers; probabilities need --shots-per-setting.",
            )
        cells[row] = re.sub(r"\D", "", cells[row])
