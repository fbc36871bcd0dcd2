"""``qwitlab export``: write a witness in a form that other tools read."""

import io
from os import PathLike
from pathlib import Path

import numpy as np

from qwitlab.catalog.witnesses import WitnessLike, load_witness
from qwitlab.formats.files import require_new, write_atomically
from qwitlab.formats.witness_table import dump_witness_table
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_EXPANDED_QUBITS
from qwitlab.results.design import Export


def export(witness: WitnessLike, *, format: str, out: str | PathLike[str]) -> Export:
    """Write a witness to a new file.

    Args:
        witness: A name from ``qwitlab list``, a JSON or CSV file, or a ``SparsePauliOp``.
        format: ``matrix`` for W as a dense ``.npy`` array, or ``csv`` for its Pauli terms.
        out: The file.
    """
    if format not in ("matrix", "csv"):
        raise InputError(f"unknown format {format!r}. Choose matrix or csv.")
    require_new(Path(out))
    proven = load_witness(witness)
    if proven.operator is None:
        raise InputError(
            f"{proven.name} has {proven.num_qubits} qubits, and the limit for writing out its "
            f"terms or its matrix is {MAX_EXPANDED_QUBITS}."
        )
    if format == "csv":
        write_atomically(Path(out), dump_witness_table(proven.operator))
    else:
        np.save(buffer := io.BytesIO(), proven.operator.to_matrix())
        write_atomically(Path(out), buffer.getvalue())
    return Export(proven.name, format, Path(out), round(proven.bounds.biseparable - 5e-13, 12))
