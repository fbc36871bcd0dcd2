"""Rewrite the files that qwitlab bundles: its witnesses and the OpenQASM preparations.

Run it from the repository root. The published coefficients are kept as they are.
"""

import json
from dataclasses import replace
from pathlib import Path

from qiskit import qasm2
from qiskit.quantum_info import SparsePauliOp

import qwitlab

DATA = Path("qwitlab/catalog/data")
PUBLISHED = ["w4_46", "w4_38", "w4_28", "w5_20", "w5_180"]
RECOMMENDED_FOR = 0.2
"""The white noise that recommended witnesses are designed for: about what a fair device adds."""
STATES = [
    *(f"{family}{n}" for family in ("ghz", "w") for n in range(3, 7)),
    *("dicke4_2", "dicke6_3", "cluster4"),
]


def rewrite(witness: qwitlab.Witness, name: str) -> None:
    fresh = DATA / f"{name}.new.json"
    qwitlab.save_witness(witness, fresh)
    fresh.replace(DATA / f"{name}.json")
    print(f"{name}: {witness.num_settings} settings, {witness.bounds}")


def main() -> None:
    for name in PUBLISHED:
        stored = json.loads((DATA / f"{name}.json").read_text(encoding="utf-8"))
        operator = SparsePauliOp.from_list(stored["terms"].items())
        witness = qwitlab.load_witness(operator, target=stored["target"])
        rewrite(replace(witness, source=stored["source"]), name)
    for name in STATES:
        rewrite(qwitlab.design.design_optimal(name, white_noise=RECOMMENDED_FOR), name)
        program = qasm2.dumps(qwitlab.load_state(name).circuit)
        header = f"// Prepares {name} on a line of qubits; the same as `--state {name}`."
        Path(f"circuits/{name}.qasm").write_text(f"{header}\n{program}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
