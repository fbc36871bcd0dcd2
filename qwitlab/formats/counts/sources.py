"""Find the batches in a counts file or in a Python object, whatever its layout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, starmap
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from qwitlab.formats.counts.batch import MAX_BATCHES, MAX_COUNTS_BYTES, Batch, excerpt
from qwitlab.formats.counts.outcomes import spell
from qwitlab.formats.counts.sampler import SamplerReader, backend_batches, is_sampled
from qwitlab.formats.counts.settings import is_setting
from qwitlab.formats.counts.table import group_rows, read_counts_table
from qwitlab.formats.files import read_json, read_text, require_version, well_formed
from qwitlab.model.errors import InputError
from qwitlab.model.limits import require_at_most
from qwitlab.model.options import checked_shots

VERSION = 1
_CONTAINERS = ("circuits", "result", "counts", "data", "quasi_dists")
_OUTCOME_FIELDS = ("counts", "probabilities", "memory")
_Q0_LEFT = {"q0-right": False, "qiskit": False, "q0-left": True, "reversed": True}


@dataclass(frozen=True, kw_only=True)
class CountsOptions:
    """How counts are written; see :func:`qwitlab.analyse`. None leaves Qiskit's orders."""

    settings: Any = None
    bit_order: str | None = None
    label_order: str | None = None
    shots_per_setting: int | None = None
    decimal_keys: bool = False
    register: str | None = None

    def __post_init__(self) -> None:
        for kind, order in (("bit", self.bit_order), ("label", self.label_order)):
            if order not in (None, *_Q0_LEFT):
                raise InputError(
                    f"the {kind} order is {excerpt(order)}. Say where qubit 0 is: q0-right, as in "
                    "Qiskit, or q0-left."
                )
        if self.shots_per_setting is not None:
            object.__setattr__(self, "shots_per_setting", checked_shots(self.shots_per_setting))

    def q0_left(self, order: str) -> bool:
        """Tell whether ``bit_order`` or ``label_order`` puts qubit 0 leftmost."""
        return _Q0_LEFT[getattr(self, order) or "qiskit"]


class Source:
    """A file or an object that holds counts.

    Attributes:
        name: What to call it in messages.
        options: The caller's, with any orders that the file declares.
        batches: Its circuits' outcomes, in order.
        has_bit_rows: Whether any shot is a row of numbers, for which no order is customary.
    """

    def __init__(self, counts: Any, num_qubits: int, options: CountsOptions) -> None:
        is_file = isinstance(counts, str | PathLike)
        self.name = str(counts) if is_file else "counts"
        self.options, self._num_qubits = options, num_qubits
        self.has_bit_rows = False
        self._sampler = SamplerReader(self.name, options.register)
        with well_formed(Path(self.name), "set of counts"):
            if is_file and Path(counts).suffix.lower() != ".json":
                fractions = options.shots_per_setting is not None
                found = iter(read_counts_table(Path(counts), probabilities=fractions))
            else:
                found = self._find(_load(Path(counts)) if is_file else counts)
            self.batches = list(islice(found, MAX_BATCHES + 1))
            require_at_most(len(self.batches), MAX_BATCHES, f"circuits in {self.name}")
            if self.options.settings is not None:
                self._label(self._listed(self.options.settings))

    def _find(self, content: Any, depth: int = 0) -> Iterator[Batch]:
        if depth > 4:
            raise ValueError("its lists are nested too deeply")
        if is_sampled(content):
            yield from self._sampler.batches(content)
        elif hasattr(content, "get_counts") and hasattr(content, "results"):
            yield from backend_batches(content.to_dict(), self.name)
        elif isinstance(content, Mapping):
            yield from self._find_in_mapping(content, depth)
        elif not _is_list(content):
            raise InputError(
                f"{self.name} holds {excerpt(content)} where counts should be. Write "
                '{"XXZ": {"010": 12, …}, …}, or a list of {"setting": …, "counts": …}.'
            )
        elif len(content) and isinstance(content[0], Mapping) and "outcome" in content[0]:
            fields = ("setting", "outcome", "count")
            yield from group_rows(*([row[field] for row in content] for field in fields))
        elif len(content) and not _holds_circuits(content):
            yield from self._outcomes(None, content)
        else:
            for entry in content:
                yield from self._find(entry, depth + 1)

    def _find_in_mapping(self, content: Mapping[Any, Any], depth: int) -> Iterator[Batch]:
        if "setting" in content or "angle" in content:
            setting = content["setting"] if "setting" in content else {"angle": content["angle"]}
            field = next((key for key in _OUTCOME_FIELDS if key in content), "counts")
            yield from self._outcomes(setting, content[field])
        elif "results" in content and "backend_name" in content:
            yield from backend_batches(content, self.name)
        elif key := next((key for key in _CONTAINERS if key in content), None):
            if depth == 0:
                self._adopt(content)
            yield from self._find(content[key], depth + 1)
        elif all(starmap(_is_count, islice(content.items(), 9))):
            yield from self._outcomes(None, content)
        else:
            for setting, outcomes in content.items():
                yield from self._outcomes(setting, outcomes)

    def _adopt(self, header: Mapping[Any, Any]) -> None:
        """Take on what a file says about itself."""
        if str(header.get("format")).startswith("qwitlab"):
            require_version(Path(self.name), header.get("version"), VERSION)
        for order in ("bit_order", "label_order"):
            if order in header:
                declared = replace(self.options, **{order: header[order]})
                given = getattr(self.options, order)
                if given and declared.q0_left(order) != self.options.q0_left(order):
                    raise InputError(
                        f"{self.name} states that its {order} is {header[order]}, and {given} "
                        f"was passed. Leave out --{order.replace('_', '-')}."
                    )
                self.options = declared
        if self.options.settings is None:
            self.options = replace(self.options, settings=_inline(header.get("settings")))

    def _outcomes(self, setting: Any, content: Any) -> Iterator[Batch]:
        n, where = self._num_qubits, f"{self.name}: the setting {excerpt(setting)}"
        if is_sampled(content):
            yield from self._sampler.batches(content, setting)
        elif isinstance(content, Mapping):
            yield Batch(setting, list(content), list(content.values()))
        elif not _is_list(content):
            raise InputError(
                f'{where} has {excerpt(content)} for its counts. Write {{"010": 12, …}}, or a '
                "list with each shot's bit string."
            )
        elif len(content) == 0 or isinstance(content[0], str):
            yield Batch(setting, list(content))
        elif _is_list(content[0]):
            yield Batch(setting, self._spell_rows(content, where))
        elif self.options.decimal_keys and all(isinstance(v, Integral) for v in content):
            yield Batch(setting, list(content))
        elif len(content) == 2**n and (
            self.options.shots_per_setting or any(v % 1 or not 0 <= v < 2**n for v in content)
        ):
            yield Batch(setting, [hex(index) for index in range(2**n)], list(content))
        else:
            raise InputError(
                f"{where} has a list of {len(content):,} numbers. If each is one shot's outcome, "
                "pass --decimal-keys. If they are counts, give each its bit string, as in "
                '{"010": 12, …}.'
            )

    def _spell_rows(self, rows: Any, where: str) -> list[str]:
        bits = np.asarray(rows)
        if bits.ndim != 2 or bits.dtype.kind not in "biuf" or not np.isin(bits, (0, 1)).all():
            raise InputError(
                f"{where} has rows such as {excerpt(rows[0])}. A shot's row holds 0 or 1 for "
                "each qubit, with 0 for the outcome +1."
            )
        self.has_bit_rows = True
        return spell(bits)

    def _listed(self, settings: Any) -> Sequence[Any]:
        """Return the settings of a list, of labels between commas, or of a file."""
        if isinstance(settings, str) and all(map(is_setting, _words(settings) or [""])):
            return _words(settings)
        if isinstance(settings, str | PathLike):
            path = Path(settings)
            settings = read_json(path) if path.suffix.lower() == ".json" else read_text(path)
        if isinstance(settings, Mapping):
            self._adopt(settings)
            settings = settings["circuits" if "circuits" in settings else "settings"]
        entries = _words(settings) if isinstance(settings, str) else settings
        return [e.get("setting", e) if isinstance(e, Mapping) else e for e in entries]

    def _label(self, settings: Sequence[Any]) -> None:
        if len(settings) != len(self.batches):
            raise InputError(
                f"{self.name} holds the results of {len(self.batches):,} circuits, and the list "
                f"of settings has {len(settings):,}. List one for each, in the order that they ran."
            )
        for index, (batch, setting) in enumerate(zip(self.batches, settings, strict=True)):
            if batch.setting is not None and not np.array_equal(batch.setting, setting):
                raise InputError(
                    f"{self.name} gives circuit {index} the setting {excerpt(batch.setting)}, and "
                    f"the list of settings gives it {excerpt(setting)}. Leave out --settings."
                )
            self.batches[index] = replace(batch, setting=setting)


def _load(path: Path) -> Any:
    def repeated_settings(pairs: list[tuple[str, Any]]) -> list[dict[str, Any]] | None:
        if all(is_setting(key) for key, _ in pairs):
            return [{"setting": key, "counts": counts} for key, counts in pairs]
        return None

    return read_json(path, limit=MAX_COUNTS_BYTES, keep_repeats=repeated_settings)


def _inline(settings: Any) -> Any:
    """Keep a file's own list of settings from naming another file."""
    return _words(settings) if isinstance(settings, str) else settings


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _is_list(content: Any) -> bool:
    return isinstance(content, list | tuple | np.ndarray)


def _is_nested(content: Any) -> bool:
    return _is_list(content) or isinstance(content, Mapping) or is_sampled(content)


def _is_count(key: Any, value: Any) -> bool:
    """Tell an outcome with its count from a setting with its outcomes."""
    return any(map(str.isdigit, str(key))) and not _is_nested(value)


def _holds_circuits(content: Sequence[Any]) -> bool:
    """Tell a list of circuits' results from one circuit's list of shots."""
    first = content[0]
    if _is_list(first) and len(first):
        return isinstance(first[0], str) or _is_nested(first[0])
    return _is_nested(first)
