"""Tables as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from qwitlab.formats.files import read_text
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_FILE_BYTES

_DELIMITERS = ",;\t| "
_HEADER_SEARCH_LINES = 50
_MINUS_SIGNS = str.maketrans("−–—‐‑", "-----")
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
    limit: int = MAX_FILE_BYTES,
) -> Table:
    """Read the named columns. Titles above the header, blank rows and # comments are skipped.

    Args:
        path: The file.
        names: For each column, the words that its heading may begin with, the usual one first.
        is_data: Recognises a cell of the first column, so that data is never taken for a title.
        limit: The file's most bytes.
    """
    lines = read_text(path, limit=limit).split("\n")
    head = lines[:_HEADER_SEARCH_LINES]
    for delimiter in _DELIMITERS:
        for line, cells in _rows(path, head, delimiter, comments=True):
            if is_data(cells[0]):
                break
            if positions := _find_columns(cells, names):
                return _collect(path, lines, delimiter, line, positions, len(cells))
    for delimiter in _DELIMITERS[::-1][1:] + " ":
        _, cells = next(_rows(path, lines, delimiter), (0, []))
        if len(cells) == len(names) and is_data(cells[0]):
            return _collect(path, lines, delimiter, 0, range(len(names)), len(names))
    header = ",".join(options[0] for options in names)
    raise InputError(f"{path} has no table. It needs the header line {header}, then the rows.")


def _rows(
    path: Path, lines: Sequence[str], delimiter: str, *, comments: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and (comments or not cells[0].startswith("#")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from error


def _find_columns(cells: list[str], names: Sequence[Sequence[str]]) -> list[int] | None:
    headings = [cell.lower().lstrip("# ") for cell in cells]

    def matching(word: str) -> list[int]:
        return [k for k, heading in enumerate(headings) if heading.startswith(word)]

    # The earliest word wins, so "count" may stand beside "probability".
    found = [next(filter(None, map(matching, options)), []) for options in names]
    return [hits[0] for hits in found] if all(len(hits) == 1 for hits in found) else None


def _collect(
    path: Path, lines: list[str], delimiter: str, header: int, positions: Sequence[int], width: int
) -> Table:
    table = Table(path, delimiter, [], [[] for _ in positions])
    heading = None
    for line, cells in _rows(path, lines, delimiter, comments=True):
        if line == header:
            heading = cells
        if line <= header or cells == heading or cells[0].startswith("#"):
            continue
        table.lines.append(line)
        if not max(positions) < len(cells) <= width:
            raise table.error(
                -1,
                f"expected {width} cells and found {len(cells)} in {lines[line - 1][:60]!r}. Start "
                "a note with #, and write decimals with a point.",
            )
        for column, position in zip(table.columns, positions, strict=True):
            column.append(cells[position])
    return table
