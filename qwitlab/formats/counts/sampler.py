"""Qiskit's results: live objects, and the JSON that ``RuntimeEncoder`` saves.

Saved results are read as plain data. No class that a file names is imported, and nothing is
unpickled.
"""

import io
import zlib
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np

from qwitlab.formats.counts.batch import (
    MAX_BATCHES,
    MAX_BITS,
    MAX_ENTRIES,
    Batch,
    excerpt,
    require_room,
)
from qwitlab.formats.counts.outcomes import spell
from qwitlab.model.errors import InputError
from qwitlab.model.limits import require_at_most
from qwitlab.model.order import Array

_Register = tuple[Array, int]
"""A ``BitArray``'s packed bytes, of shape (..., shots, bytes), and its number of bits."""
_RESULTS = ("PrimitiveResult", "SamplerPubResult", "PubResult", "DataBin", "BitArray")


def is_sampled(source: Any) -> bool:
    """Tell whether this is a Sampler's result or a part of one, live or saved."""
    if isinstance(source, dict):
        return "__type__" in source
    return any(kind.__name__ in _RESULTS for kind in type(source).__mro__)


class SamplerReader:
    """Reads the Sampler results of one source, and keeps their total within the limits."""

    def __init__(self, name: str, register: str | None) -> None:
        """Take the source's name, and the register to read if not all of them."""
        self._name, self._register, self._shots = name, register, 0

    def batches(self, source: Any, setting: Any = None) -> Iterator[Batch]:
        """Yield a batch for each circuit and row of parameters, in order."""
        if isinstance(source, dict):
            yield from self._saved(source, setting)
        elif hasattr(source, "num_bits"):
            yield from self._rows([(source.array, source.num_bits)], setting)
        elif hasattr(source, "keys"):
            arrays = [source[key] for key in self._chosen(list(source.keys()))]
            yield from self._rows([(bits.array, bits.num_bits) for bits in arrays], setting)
        elif hasattr(source, "data"):
            yield from self.batches(source.data, _own_setting(source.metadata, setting))
        else:
            for result in source:
                yield from self.batches(result, setting)

    def _saved(self, node: Mapping[str, Any], setting: Any) -> Iterator[Batch]:
        kind = node["__type__"]
        if kind not in _RESULTS:
            raise InputError(
                f"{self._name} holds a {excerpt(kind)}. Only a Sampler's results have shots to "
                "analyse; save job.result() with json.dump(..., cls=RuntimeEncoder)."
            )
        value = node["__value__"]
        if kind == "PrimitiveResult":
            for result in value["pub_results"]:
                yield from self._saved(result, setting)
        elif kind == "DataBin":
            fields = [value["fields"][key] for key in self._chosen(value["field_names"])]
            yield from self._rows([self._unpack(field["__value__"]) for field in fields], setting)
        elif kind == "BitArray":
            yield from self._rows([self._unpack(value)], setting)
        else:
            yield from self._saved(value["data"], _own_setting(value.get("metadata"), setting))

    def _chosen(self, registers: list[str]) -> list[str]:
        if "evs" in registers:
            raise InputError(
                f"{self._name} holds an Estimator's expectation values. A verdict needs the "
                "shots, so run the circuits with a Sampler."
            )
        if self._register is None:
            return registers
        if self._register not in registers:
            raise InputError(
                f"{self._name} has no register {self._register!r}. It has: {excerpt(registers)}."
            )
        return [self._register]

    def _unpack(self, value: Mapping[str, Any]) -> _Register:
        width = int(value["num_bits"])
        room = min(MAX_BITS // max(width, 1), MAX_ENTRIES) * ((width + 7) // 8) + 4096
        try:
            data = zlib.decompressobj().decompress(b64decode(value["array"]["__value__"]), room)
            file = io.BytesIO(data)
            np.lib.format.read_magic(file)
            shape, by_column, kind = np.lib.format.read_array_header_1_0(file)
        # NumPy's header parser passes on the errors of Python's tokeniser.
        except Exception as error:
            raise ValueError(f"a BitArray is damaged ({error})") from error
        if kind != np.uint8:
            raise ValueError(f"a BitArray holds {kind}, not bytes")
        require_room(self._shots + prod(shape[:-1]), width, self._name)
        array = np.frombuffer(data, np.uint8, offset=file.tell())
        return array.reshape(shape, order="F" if by_column else "C"), width

    def _rows(self, registers: Sequence[_Register], setting: Any) -> Iterator[Batch]:
        shape = registers[0][0].shape
        if any(
            width < 1 or array.shape != (*shape[:-1], (width + 7) // 8)
            for array, width in registers
        ):
            raise ValueError("the shape of a BitArray does not fit its bits or its neighbours")
        self._shots += prod(shape[:-1])
        require_room(self._shots, sum(width for _, width in registers), self._name)
        require_at_most(prod(shape[:-2]), MAX_BATCHES, f"circuits in {self._name}")
        if setting is not None and prod(shape[:-2]) > 1:
            raise InputError(
                f"{self._name}: one setting, {excerpt(setting)}, stands for {prod(shape[:-2])} "
                "rows of parameters. List each row's setting with --settings."
            )
        for row in np.ndindex(shape[:-2]):
            # As in Qiskit's keys, the circuit's first register is rightmost.
            bits = [np.unpackbits(array[row], axis=1)[:, -width:] for array, width in registers]
            yield Batch(setting, spell(*bits[::-1]))


def backend_batches(result: Mapping[str, Any], name: str) -> Iterator[Batch]:
    """Yield the batches of what ``backend.run`` returns, given as ``Result.to_dict()``."""
    for circuit in result["results"]:
        counts, header = circuit["data"]["counts"], circuit["header"]
        widths = [int(width) for _, width in header["creg_sizes"]][::-1]
        require_room(max(len(counts), 1), sum(widths), name)
        ends = np.cumsum([0, *widths]).tolist()
        keys = (format(int(key, 16), f"0{ends[-1]}b") if "x" in key else key for key in counts)
        spaced = [
            key if len(key) != ends[-1] else " ".join(key[a:b] for a, b in pairwise(ends))
            for key in keys
        ]
        setting = (header.get("metadata") or {}).get("setting")
        yield Batch(setting, spaced, list(counts.values()))


def _own_setting(metadata: Mapping[str, Any] | None, given: Any) -> Any:
    own = ((metadata or {}).get("circuit_metadata") or {}).get("setting")
    return own if given is None else given
