"""Tables as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from qwitlab.formats.files import read_text
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_FILE_BYTES, require_at_most

_DELIMITERS = ",;\t| "
_HEADER_SEARCH_LINES = 50
_MINUS_SIGNS = str.maketrans("−–—‐‑", "-----")
_COMMENT = re.compile(r'[\s"]*#(?!N/A|[A-Z/0]+[!?])')
"""A spreadsheet's errors, such as #NAME?, stand for lost data and are no comments."""
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, with each row's line number for messages."""

    path: Path
    delimiter: str
    lines: list[int]
    columns: list[list[str]]

    def error(self, row: int, problem: str) -> InputError:
        """Build an error that points at a row."""
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def decimals(self, column: int) -> list[str]:
        """Return a column of numbers with plain minus signs and decimal points."""
        cells = [
            re.sub(r"^([+-])\s+", r"\1", c.translate(_MINUS_SIGNS)) for c in self.columns[column]
        ]
        commas = [row for row, cell in enumerate(cells) if "," in cell]
        if commas and (
            any("." in cell for cell in cells)
            or (self.delimiter != ";" and all(_GROUPED.fullmatch(cells[row]) for row in commas))
        ):
            raise self.error(
                commas[0],
                f"the comma in {cells[commas[0]]!r} could mark decimals or thousands. Write every "
                "number with a decimal point and no grouping.",
            )
        return [cell.replace(",", ".") for cell in cells]


def read_table(
    path: Path,
    names: Sequence[Sequence[str]],
    is_data: Callable[[str], bool],
    *,
    max_lines: int,
    limit: int = MAX_FILE_BYTES,
) -> Table:
    """Read the named columns. Titles above the header, blank rows and # comments are skipped.

    Args:
        path: The file.
        names: For each column, the words that its heading may begin with, the usual one first.
        is_data: Recognises a cell of the first column, so that data is never taken for a title.
        max_lines: The file's most lines.
        limit: The file's most bytes.
    """
    text = read_text(path, limit=limit)
    require_at_most(text.count("\n"), max_lines, f"lines in {path}", "Merge those that repeat.")
    lines = text.split("\n")
    head = lines[:_HEADER_SEARCH_LINES]
    layout = _with_header(head, names, is_data) or _without_header(head, len(names), is_data)
    if layout is None:
        header = ",".join(options[0] for options in names)
        raise InputError(
            f"{path} has no table. It needs the header line {header}, with each of these columns "
            "once, and then the rows."
        )
    return _collect(path, lines, layout)


@dataclass(frozen=True)
class _Layout:
    """Where a table is: the lines above its rows, its heading, and the wanted columns' places."""

    delimiter: str
    start: int
    heading: list[str]
    positions: Sequence[int]


def _with_header(
    lines: list[str], names: Sequence[Sequence[str]], is_data: Callable[[str], bool]
) -> _Layout | None:
    """Find the last heading above the first row, since a title can look like a heading."""
    unconfirmed = None
    for delimiter in _DELIMITERS:
        layout = None
        for number, line in enumerate(lines, 1):
            cells = _split(line, delimiter)
            first = layout.positions[0] if layout else 0
            if first < len(cells) and is_data(cells[first]):
                if layout:
                    return layout
                break
            if (positions := _find_columns(cells, names)) and not (layout and _COMMENT.match(line)):
                layout = _Layout(delimiter, number, cells, positions)
        unconfirmed = unconfirmed or layout
    return unconfirmed


def _without_header(lines: list[str], width: int, is_data: Callable[[str], bool]) -> _Layout | None:
    """Find rows with just the wanted columns. Only a lone cell above them counts as a title."""
    for delimiter in "|\t;, ":
        for number, line in enumerate(lines):
            if _COMMENT.match(line) or not (cells := _split(line, delimiter)):
                continue
            if len(cells) == width and is_data(cells[0]):
                return _Layout(delimiter, number, [""] * width, range(width))
            if len(cells) > 1 or is_data(re.split(f"[{_DELIMITERS}]", cells[0])[0]):
                break
    return None


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return _trim(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
    except csv.Error:
        return []


def _trim(row: list[str]) -> list[str]:
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_columns(cells: list[str], names: Sequence[Sequence[str]]) -> list[int] | None:
    headings = [cell.lower().lstrip("# ") for cell in cells]

    def matching(word: str) -> list[int]:
        return [k for k, heading in enumerate(headings) if heading.startswith(word)]

    # The earliest word wins, so "count" may stand beside "probability".
    found = [next(filter(None, map(matching, options)), []) for options in names]
    return [hits[0] for hits in found] if all(len(hits) == 1 for hits in found) else None


def _collect(path: Path, lines: list[str], layout: _Layout) -> Table:
    table = Table(path, layout.delimiter, [], [[] for _ in layout.positions])
    body = ("" if "#" in line and _COMMENT.match(line) else line for line in lines[layout.start :])
    reader = csv.reader(body, delimiter=layout.delimiter, skipinitialspace=True)
    least, width = max(layout.positions) + 1, len(layout.heading)
    try:
        for number, row in enumerate(reader, layout.start + 1):
            if not (cells := _trim(row)) or cells == layout.heading:
                continue
            table.lines.append(number)
            # An open quote would swallow the rows after it.
            if layout.start + reader.line_num > number:
                raise table.error(-1, "a quoted cell runs past the end of its line. Close it.")
            if not least <= len(cells) <= width:
                remedy = (
                    "Fill in every cell" if len(cells) < least else "Write decimals with a point"
                )
                raise table.error(
                    -1,
                    f"expected {width} cells and found {len(cells)} in {lines[number - 1][:60]!r}. "
                    f"{remedy}, and start a note with #.",
                )
            for column, position in zip(table.columns, layout.positions, strict=True):
                column.append(cells[position])
    except csv.Error as error:
        raise InputError(f"{path}, line {layout.start + reader.line_num}: {error}.") from error
    return table
